#include "cc/kernels/lapack/lu.h"

#include <vector>

#include "cc/kernels/lapack/test_matrices.h"
#include "cc/kernels/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::lapack {
namespace {

TEST(LuTest, SolvesAndInvertsAlikeOnAnyThreads) {
  ForEachType([]<typename T>() {
    for (int n : {1, 4, 16, 33, 165}) {
      const Plain a = Random(n, n, kIsComplex<T>),
                  b = a * Random(n, 20, kIsComplex<T>, 1);
      std::vector<Plain> inverses;
      for (int threads : {1, 3}) {
        const Workers workers = TestWorkers(threads);
        const Stored<T> lu(n, n), x(n, 20, threads == 3), inverse(n, n);
        std::vector<int32_t> rows(n);
        FactorLu<T>(workers, Stored<T>(a, threads == 3), lu, rows.data());
        SolveLu<T>(workers, lu, rows.data(), false, Stored<T>(b), x);
        EXPECT_LT(Distance(a * Read(x), b), kBound<T>) << n;
        const Plain other = a.Transposed() * Read(x);
        SolveLu<T>(workers, lu, rows.data(), true, Stored<T>(other), x);
        EXPECT_LT(Distance(a.Transposed() * Read(x), other), kBound<T>) << n;
        InvertLu<T>(workers, lu, rows.data(), inverse);
        inverses.push_back(Read(inverse));
      }
      EXPECT_LT(Distance(a * inverses[0], Identity(n)), n * kBound<T>) << n;
      EXPECT_TRUE(inverses[0] == inverses[1]);
    }
  });
}

TEST(LuTest, ASingularMatrixHasFiniteFactorsAndNanReachesTheDiagonal) {
  for (int n : {3, 40, 140}) {
    const Stored<float> a(Plain(n, n, [](auto, auto) { return 1; })), lu(n, n);
    std::vector<int32_t> rows(n);
    FactorLu<float>({}, a, lu, rows.data());
    EXPECT_TRUE(AreModerate(lu) && lu(n - 1, n - 1) == 0);
    for (auto [i, j] : {std::pair{n - 1, 0}, {0, n - 1}, {1, 1}}) {
      const Stored<float> bad(Identity(n));
      bad(i, j) = NAN;
      FactorLu<float>({}, bad, lu, rows.data());
      EXPECT_FALSE(IsDiagonalModerate(lu));
    }
  }
}

}  // namespace
}  // namespace sgraph::kernels::lapack
