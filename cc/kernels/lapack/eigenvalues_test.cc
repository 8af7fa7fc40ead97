#include "cc/kernels/lapack/eigenvalues.h"

#include <algorithm>

#include "cc/kernels/lapack/test_matrices.h"
#include "cc/kernels/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::lapack {
namespace {

template <typename T>
Plain CheckedValues(const Plain& a) {
  const int n = a.rows;
  const Stored<T> given(a.Lower(NAN)), v(n, n);
  const Stored<Real<T>> values(n, 1), alone(n, 1);
  DecomposeHermitian<T>(TestWorkers(3), given, values.data, v);
  DecomposeHermitian<T>({}, given, alone.data, Stored<T>(n, 0));
  EXPECT_LT(Distance(Read(v) * Diagonal(Read(values)) * Read(v).Adjoint(), a),
            kBound<T>)
      << n;
  EXPECT_LT(OrthogonalityError(Read(v)), kBound<T>) << n;
  EXPECT_LT(Distance(Read(alone), Read(values)), kBound<T>) << n;
  EXPECT_TRUE(std::is_sorted(values.data, values.data + n));
  return Read(values);
}

TEST(EigenvaluesTest, DecomposesAtAnySizeAndScale) {
  ForEachType([]<typename T>() {
    for (auto [n, size] :
         {std::pair{1, 1.0}, {6, 1e30}, {9, 0.0}, {27, 1e-25}, {140, 1.0}}) {
      const Plain half = size * Random(n, n, kIsComplex<T>);
      CheckedValues<T>(half + half.Adjoint());
    }
  });
  CheckedValues<double>(1e200 * Identity(1));
}

TEST(EigenvaluesTest, TiesOfShortColumnsStayTies) {
  ForEachType([]<typename T>() {
    // Scattered among a large block: 0 twice, and a small value 19 times.
    const Plain x = Random(42, 42, kIsComplex<T>),
                large = x * x.Adjoint() + Identity(42);
    const double small = sizeof(Real<T>) == 4 ? 0x1p-22 : 0x1p-45;
    const Plain values = CheckedValues<T>(Plain(42, 42, [&](auto i, auto j) {
      if (i < 2 || j < 2 || i % 2 != j % 2) return Number(0);
      return i % 2 ? large(i, j) : small * (1 + (i == j));
    }));
    EXPECT_TRUE(values(0, 0) == 0.0 && values(1, 0) == 0.0);
    EXPECT_LT(abs(values(20, 0) / values(2, 0) - 1.0), kBound<T>);
  });
}

TEST(EigenvaluesTest, WhatIsNotFiniteGivesNan) {
  for (float x : {NAN, INFINITY}) {
    const Stored<float> a(Identity(30)), values(30, 1), v(Identity(30));
    a(20, 3) = x;
    DecomposeHermitian<float>({}, a, values.data, v);
    EXPECT_TRUE(std::isnan(values(7, 0)) && std::isnan(v(7, 7)));
  }
}

}  // namespace
}  // namespace sgraph::kernels::lapack
