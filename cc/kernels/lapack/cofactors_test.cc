#include "cc/kernels/lapack/cofactors.h"

#include "cc/kernels/lapack/test_matrices.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::lapack {
namespace {

Plain Without(const Plain& a, int64_t row, int64_t column) {
  return Plain(a.rows - 1, a.rows - 1, [&](auto i, auto j) {
    return a(i + (i >= row), j + (j >= column));
  });
}

Number Cofactor(const Plain& a, int64_t row, int64_t column) {
  const Plain minor = Without(a, row, column);
  Number determinant = minor.rows == 0;
  for (int64_t j = 0; j < minor.rows; ++j)
    determinant += minor(0, j) * Cofactor(minor, 0, j);
  return (row + column) % 2 ? -determinant : determinant;
}

template <typename T>
Plain CofactorsOf(const Plain& a, bool is_column_major = false) {
  const Stored<T> out(a.rows, a.rows);
  Cofactors<T>({}, Stored<T>(a, is_column_major), out);
  return Read<T>(out);
}

TEST(CofactorsTest, AgreeWithLaplacesExpansionAtFullRankAndOneLess) {
  ForEachType([]<typename T>() {
    const Plain full = Random(5, 5, kIsComplex<T>);
    const Plain zero_column(
        5, 5, [&](auto i, auto j) { return j == 1 ? 0 : full(i, j); });
    const Plain equal_rows(5, 5,
                           [&](auto i, auto j) { return full(i % 4, j); });
    const Plain shift(5, 5, [](auto i, auto j) { return i + 1 == j; });
    for (const Plain& a : {full, zero_column, equal_rows, shift}) {
      const Plain want(5, 5, [&](auto i, auto j) { return Cofactor(a, i, j); });
      EXPECT_LT(Distance(CofactorsOf<T>(a), want), kBound<T>);
      EXPECT_LT(Distance(CofactorsOf<T>(a, true), want), kBound<T>);
    }
  });
}

TEST(CofactorsTest, AreZeroAtLowerRanks) {
  const Plain ones(4, 4, [](auto, auto) { return 1; });
  EXPECT_EQ(CofactorsOf<float>(ones), 0.0 * ones);
}

TEST(CofactorsTest, LeaveTheRangeOnlyWhereTheyMust) {
  const auto diagonal = [](std::vector<double> values) {
    return Plain(4, 4, [&](auto i, auto j) { return i == j ? values[i] : 0; });
  };
  EXPECT_EQ(CofactorsOf<double>(diagonal({0x1p900, 0x1p900, 0x1p-900, 1})),
            diagonal({1, 1, INFINITY, 0x1p900}));
  EXPECT_TRUE(std::isnan(
      CofactorsOf<double>(diagonal({1, INFINITY, 1, 1}))(0, 0).real()));
}

}  // namespace
}  // namespace sgraph::kernels::lapack
