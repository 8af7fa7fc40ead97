#include "cc/kernels/lapack/qr.h"

#include <algorithm>

#include "cc/kernels/lapack/test_matrices.h"
#include "cc/kernels/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::lapack {
namespace {

TEST(QrTest, FactorsAnyShapeAlikeOnAnyThreads) {
  ForEachType([]<typename T>() {
    for (auto [m, n] : {std::pair{1, 1},
                        {5, 3},
                        {3, 5},
                        {30, 41},
                        {70, 190},
                        {150, 131},
                        {9000, 11}}) {
      const int k = std::min(m, n), width = m < 200 ? m : k;
      const Plain a = Random(m, n, kIsComplex<T>);
      const Stored<T> q(m, width), r(k, n), again(k, n);
      FactorQr<T>(TestWorkers(3), Stored<T>(a), q, r);
      FactorQr<T>({}, Stored<T>(a, true), Stored<T>(m, 0), again);
      EXPECT_LT(Distance(Read(q).Columns(k) * Read(r), a), kBound<T>) << m;
      EXPECT_LT(OrthogonalityError(Read(q)), kBound<T>) << m;
      EXPECT_TRUE(Read(r).Transposed() == Read(again).Transposed().Lower());
    }
  });
}

TEST(QrTest, TakesTheEndsOfTheRange) {
  for (int n : {4, 40}) {
    for (double size : {0.0, 0x1p-110, 0x1p124}) {
      const Plain a = size * Random(n, n, false);
      const Stored<float> q(n, n), r(n, n);
      FactorQr<float>({}, Stored<float>(a), q, r);
      EXPECT_LT(Distance(Read(q) * Read(r), a), kBound<float>) << size;
      EXPECT_LT(OrthogonalityError(Read(q)), kBound<float>) << size;
    }
  }
}

}  // namespace
}  // namespace sgraph::kernels::lapack
