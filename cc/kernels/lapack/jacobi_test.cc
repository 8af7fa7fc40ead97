#include "cc/kernels/lapack/jacobi.h"

#include "cc/kernels/lapack/test_matrices.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::lapack {
namespace {

TEST(JacobiTest, DecomposesTinyMatrices) {
  ForEachType([]<typename T>() {
    for (int seed = 0; seed < 50; ++seed) {
      const int n = 1 + seed % 5, m = n + seed % 3;
      const Plain a = Random(m, n, kIsComplex<T>, seed), h = a.Adjoint() * a;
      const Stored<T> u(m, n), v(n, n);
      const Stored<Real<T>> values(n, 1);
      ASSERT_TRUE(JacobiSingularValues<T>(Stored<T>(a), values.data, u, v));
      EXPECT_LT(
          Distance(Read(u) * Diagonal(Read(values)) * Read(v).Adjoint(), a),
          kBound<T>);
      EXPECT_LT(OrthogonalityError(Read(u)) + OrthogonalityError(Read(v)),
                kBound<T>);
      EXPECT_GE(values(0, 0), values(n - 1, 0));
      ASSERT_TRUE(
          JacobiEigenvalues<T>(Stored<T>(h.Lower(NAN)), values.data, v));
      EXPECT_LT(
          Distance(Read(v) * Diagonal(Read(values)) * Read(v).Adjoint(), h),
          kBound<T>);
      EXPECT_LE(values(0, 0), values(n - 1, 0));
    }
  });
}

TEST(JacobiTest, LeavesHardOnesToLapack) {
  const Stored<double> u(3, 3), v(3, 3);
  double values[3];
  for (double size : {0.0, 1e-200, 1e200, double{NAN}}) {
    const Stored<double> a(size * Random(3, 3, false));
    EXPECT_EQ(JacobiEigenvalues(a, values, v), size == 0);
    EXPECT_FALSE(JacobiSingularValues(a, values, u, v));
  }
}

}  // namespace
}  // namespace sgraph::kernels::lapack
