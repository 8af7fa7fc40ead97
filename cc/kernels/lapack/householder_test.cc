#include "cc/kernels/lapack/householder.h"

#include "cc/kernels/lapack/test_matrices.h"
#include "cc/kernels/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::lapack {
namespace {

TEST(HouseholderTest, AReflectionTakesAColumnToItsHeadAtAnyScale) {
  ForEachType([]<typename T>() {
    for (double size : {1e-25, 1.0, 1e25}) {
      const Plain x = size * Random(9, 1, kIsComplex<T>);
      const Stored<T> v(x, true), column(x, true);
      const auto [scale, head] = MakeReflection<T>({}, v);
      Reflect<T>({}, v, Conj(scale), column);
      EXPECT_LT(Distance(Read(column), head * Identity(9).Columns(1)),
                kBound<T>);
      EXPECT_LT(head * x(0, 0).real(), 0);
    }
  });
}

TEST(HouseholderTest, LongSumsAreAccurateAndAlikeOnAnyThreads) {
  constexpr int m = 300001;
  for (auto [p, q] : {std::pair{1, 1}, {2, 3}, {1, 5}, {5, 1}}) {
    const Workspace<float> v(m, p), c(m, q);
    Fill(v, 0.1f);
    Fill(c, 1.0f);
    const Stored<float> w(p, q, true), again(p, q, true);
    Project<float>({}, v, c, w);
    Project<float>(TestWorkers(3), v, c, again);
    EXPECT_NEAR(w(0, 0) / (0.1 * m), 1, kBound<float>);
    EXPECT_TRUE(Read(w) == Read(again));
    SubtractProduct<float>(TestWorkers(3), v, w, c);
    EXPECT_NEAR(c(m - 1, q - 1) / (1 - 0.01 * m * p), 1, kBound<float>);
  }
}

}  // namespace
}  // namespace sgraph::kernels::lapack
