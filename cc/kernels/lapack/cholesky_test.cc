#include "cc/kernels/lapack/cholesky.h"

#include "cc/kernels/lapack/test_matrices.h"
#include "cc/kernels/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::lapack {
namespace {

TEST(CholeskyTest, FindsTheFactorAlikeOnAnyThreads) {
  ForEachType([]<typename T>() {
    for (int n : {1, 5, 21, 181}) {
      Plain l = Random(n, n, kIsComplex<T>).Lower();
      for (int i = 0; i < n; ++i) l(i, i) = 16;
      const Plain a = (l * l.Adjoint()).Lower(NAN);
      for (bool is_column_major : {false, true}) {
        const Stored<T> given(a, is_column_major), got(n, n, is_column_major),
            again(n, n, is_column_major);
        FactorCholesky<T>({}, given, got);
        FactorCholesky<T>(TestWorkers(3), given, again);
        EXPECT_LT(Distance(Read(got), l), kBound<T>) << n;
        EXPECT_TRUE(Read(got) == Read(again));
      }
    }
  });
}

TEST(CholeskyTest, AFailureFillsTheTriangleWithNan) {
  for (int n : {3, 40, 140}) {
    for (double x : {1.0, 2.0, double{NAN}, double{INFINITY}}) {
      const Stored<double> a(Identity(n)), l(n, n);
      a(n - 1, 1) = x;
      FactorCholesky<double>({}, a, l);
      EXPECT_TRUE(std::isnan(l(0, 0)) && std::isnan(l(n - 1, 0)) &&
                  l(0, n - 1) == 0)
          << n << " " << x;
    }
  }
}

}  // namespace
}  // namespace sgraph::kernels::lapack
