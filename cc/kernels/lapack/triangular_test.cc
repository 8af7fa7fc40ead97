#include "cc/kernels/lapack/triangular.h"

#include "cc/kernels/lapack/test_matrices.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::lapack {
namespace {

TEST(TriangularTest, ReadsOneTriangleInAnyLayout) {
  ForEachType([]<typename T>() {
    for (auto [n, k] :
         {std::pair{1, 1}, {5, 3}, {12, 21}, {70, 1}, {131, 19}}) {
      const Plain a = (1.0 / 128) * Random(n, n, kIsComplex<T>),
                  x = Random(n, k, kIsComplex<T>, 1);
      for (int options = 0; options < 16; ++options) {
        const Triangle triangle = {bool(options & 1), bool(options & 2)};
        const auto with = [&](Number other, Number unit) {
          Plain lower = (a + 2 * Identity(n)).Lower(other);
          for (int i = 0; triangle.is_unit && i < n; ++i) lower(i, i) = unit;
          return triangle.is_lower ? lower : lower.Transposed();
        };
        const Stored<T> b(with(0, 1) * x, options & 4), got(n, k, options & 4);
        SolveTriangular<T>({}, Stored<T>(with(NAN, NAN), options & 8), triangle,
                           b, got);
        EXPECT_LT(Distance(Read(got), x), kBound<T>) << n << " " << options;
      }
    }
  });
}

TEST(TriangularTest, DividesByTheLargestNumbersAndByZero) {
  const Stored<float> a(0x1p127 * Identity(40)),
      x(0x1p127 * Random(40, 9, false));
  Substitute(a, {.is_lower = true}, x);
  EXPECT_TRUE(Read(x) == Random(40, 9, false));
  Copy<float>(Stored<float>(Identity(40)), a);
  a(39, 39) = 0;
  Substitute(a, {.is_lower = true}, x);
  EXPECT_TRUE(std::isinf(x(39, 0)));
}

}  // namespace
}  // namespace sgraph::kernels::lapack
