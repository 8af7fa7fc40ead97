#include "cc/kernels/lapack/singular_values.h"

#include <algorithm>
#include <bit>
#include <functional>

#include "cc/kernels/lapack/test_matrices.h"
#include "cc/kernels/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::lapack {
namespace {

template <typename T>
Plain CheckedValues(const Plain& a, bool is_complete) {
  const int m = a.rows, n = a.columns;
  const Stored<T> given(a), u(m, is_complete ? m : n), v(n, n, true);
  const Stored<Real<T>> values(n, 1), alone(n, 1);
  DecomposeSingular<T>(TestWorkers(3), given, values.data, u, v);
  DecomposeSingular<T>({}, given, alone.data, Stored<T>(m, 0), Stored<T>(n, 0));
  const Plain product =
      Read(u).Columns(n) * Diagonal(Read(values)) * Read(v).Adjoint();
  EXPECT_LT(Distance(product, a), kBound<T>) << m << " " << n;
  EXPECT_LT(OrthogonalityError(Read(u)) + OrthogonalityError(Read(v)),
            kBound<T>)
      << m << " " << n;
  EXPECT_LT(Distance(Read(alone), Read(values)), kBound<T>) << m << " " << n;
  EXPECT_TRUE(std::is_sorted(values.data, values.data + n, std::greater()));
  return Read(values);
}

TEST(SingularValuesTest, DecomposesAtAnyShapeAndScale) {
  ForEachType([]<typename T>() {
    for (auto [m, n] :
         {std::pair{3, 0}, {1, 1}, {20, 1}, {50, 2}, {9, 7}, {70, 30}}) {
      for (double size : {0.0, 1e-25, 1e30})
        CheckedValues<T>(size * Random(m, n, kIsComplex<T>), size > 1);
    }
    CheckedValues<T>(Random(150, 135, kIsComplex<T>), true);
  });
}

TEST(SingularValuesTest, ShortColumnsKeepTheirAccuracy) {
  ForEachType([]<typename T>() {
    for (int m : {32, 64}) {
      for (double step : {0.75, 0.25}) {
        // Orthogonal columns of Walsh's, with lengths in no order.
        const Plain a(m, 30, [&](uint64_t i, uint64_t j) {
          return (std::popcount(i & j) % 2 ? -1 : 1) *
                 std::pow(step, j * 7 % 30);
        });
        const Plain values = CheckedValues<T>(a, false);
        for (int j = 0; j < 30; ++j)
          EXPECT_NEAR(values(j, 0).real() / std::pow(step, j) / std::sqrt(m), 1,
                      30 * kBound<T>);
      }
    }
  });
}

TEST(SingularValuesTest, WhatIsNotFiniteGivesNan) {
  for (float x : {NAN, INFINITY}) {
    const Stored<float> a(Identity(3)), values(3, 1), u(Identity(3)),
        v(Identity(3));
    a(0, 2) = x;
    DecomposeSingular<float>({}, a, values.data, u, v);
    EXPECT_TRUE(std::isnan(values(1, 0)) && std::isnan(u(1, 1)) &&
                std::isnan(v(1, 1)));
  }
}

}  // namespace
}  // namespace sgraph::kernels::lapack
