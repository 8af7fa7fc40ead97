#include "cc/kernels/lapack/reflectors.h"

#include "cc/kernels/lapack/test_matrices.h"
#include "cc/kernels/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::lapack {
namespace {

TEST(ReflectorsTest, ApplyingIsMultiplyingByWhatTheyForm) {
  ForEachType([]<typename T>() {
    for (auto [m, n] : {std::pair{7, 3}, {130, 70}}) {
      const Workers workers = TestWorkers(3);
      const Stored<T> a(Random(m, n, kIsComplex<T>), true), r(n, n), q(m, m);
      const Reflectors<T> reflectors(workers, a, r);
      reflectors.Form(q);
      const Stored<T> c(m, n);
      Fill(c, T(0));
      Copy(r, c.Rows(0, n));
      reflectors.Apply(c, n);
      EXPECT_LT(Distance(Read(c), Read(q).Columns(n) * Read(r)), kBound<T>);
      EXPECT_LT(Distance(Read(c), Random(m, n, kIsComplex<T>)), kBound<T>);
    }
  });
}

TEST(ReflectorsTest, OnlyTheElementsBelowTheDiagonalAreVectors) {
  constexpr int n = 100;
  // Each vector is a unit one, so each reflection negates a row.
  const Stored<double> vectors((NAN * Identity(n)).Lower(NAN), true), q(n, n);
  for (int j = 0; j < n; ++j) Fill(vectors.Columns(j, 1).RowsFrom(j + 1), 0.0);
  const Workers alone;
  Reflectors<double>(alone, vectors, std::vector<double>(n, 2).data()).Form(q);
  EXPECT_TRUE(Read(q) == -1 * Identity(n));
}

}  // namespace
}  // namespace sgraph::kernels::lapack
