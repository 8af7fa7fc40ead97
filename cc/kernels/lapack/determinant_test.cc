#include "cc/kernels/lapack/determinant.h"

#include "cc/kernels/lapack/test_matrices.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::lapack {
namespace {

TEST(DeterminantTest, IsTheProductOfThoseOfTriangularFactors) {
  ForEachType([]<typename T>() {
    for (int n : {1, 2, 3, 4, 20}) {
      const Plain l =
          (0.25 * Random(n, n, kIsComplex<T>) + Identity(n)).Lower();
      const Plain reversal(n, n,
                           [&](auto i, auto j) { return i + j == n - 1; });
      Number want = n / 2 % 2 ? -1 : 1;
      for (int i = 0; i < n; ++i) want *= l(i, i) * l(i, i);
      T got;
      Determinants<T>({}, Stored<T>(reversal * l * l.Transposed()), 1, &got,
                      nullptr);
      EXPECT_LT(abs(Number(got) / want - 1.0), kBound<T>) << n;
    }
  });
}

TEST(DeterminantTest, KeepsExactZerosAndAnyRange) {
  double a[] = {0.1,     0.7, 0.1, 0.7,      0x1p600, 0,   0, 0x3p600,
                0x1p600, 1,   1,   0x1p-599, 1,       NAN, 0, 1};
  double values[4];
  int32_t exponents[4];
  Determinants<double>({}, RowMajor(a, 2, 2), 4, values, nullptr);
  EXPECT_TRUE(values[0] == 0 && values[1] == INFINITY && values[2] == 1 &&
              std::isnan(values[3]));
  Determinants<double>({}, RowMajor(a, 2, 2), 4, values, exponents);
  EXPECT_EQ(std::ldexp(values[1], exponents[1] - 1200), 3);
}

}  // namespace
}  // namespace sgraph::kernels::lapack
