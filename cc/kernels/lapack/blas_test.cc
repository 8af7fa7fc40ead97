#include "cc/kernels/lapack/blas.h"

#include "cc/kernels/lapack/test_matrices.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::lapack {
namespace {

using T = std::complex<double>;

TEST(BlasTest, MultipliesInAnyLayouts) {
  for (auto [m, n] : {std::pair{1, 4}, {4, 1}, {3, 4}}) {
    const Plain a = Random(5, m, true), b = Random(5, n, true, 1);
    for (int layouts = 0; layouts < 8; ++layouts) {
      const Stored<T> left(a, layouts & 1), right(b, layouts & 2),
          c(m, n, layouts & 4);
      Multiply<T>(1, Adjoint(left), right, 0, c);
      EXPECT_TRUE(Read(c) == a.Adjoint() * b);
    }
  }
}

TEST(BlasTest, MultipliesAndDividesByATriangle) {
  const Plain a = Random(4, 4, true) + 4 * Identity(4),
              b = Random(4, 3, true, 1);
  for (int layouts = 0; layouts < 4; ++layouts) {
    const Stored<T> triangle(a.Lower(NAN), layouts & 1), x(b, layouts & 2);
    MultiplyByTriangle<T>(Adjoint(triangle), {.is_lower = false}, x);
    EXPECT_TRUE(Read(x) == a.Lower().Adjoint() * b);
    DivideByTriangle<T>(Adjoint(triangle), {.is_lower = false}, x);
    EXPECT_LT(Distance(Read(x), b), kBound<T>);
  }
}

}  // namespace
}  // namespace sgraph::kernels::lapack
