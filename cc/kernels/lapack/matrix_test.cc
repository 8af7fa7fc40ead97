#include "cc/kernels/lapack/matrix.h"

#include "cc/kernels/lapack/test_matrices.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::lapack {
namespace {

TEST(MatrixTest, CopiesBetweenAnyLayouts) {
  ForEachType([]<typename T>() {
    for (auto [m, n] : {std::pair{0, 3}, {1, 5}, {5, 1}, {3, 2}, {37, 70}}) {
      const Plain a = Random(m, n, kIsComplex<T>);
      for (int layouts = 0; layouts < 4; ++layouts) {
        const Stored<T> whole(m + 1, n + 1, layouts & 1), to(m, n, layouts & 2);
        Copy<T>(Stored<T>(a, layouts & 2), whole.Block(1, 1, m, n));
        Copy<T>(whole.Block(1, 1, m, n), to);
        EXPECT_TRUE(Read(to) == a);
      }
    }
  });
}

TEST(MatrixTest, SetsAnIdentityWithinAnother) {
  const Stored<float> a(Identity(5), true);
  Fill(a.Columns(2, 2), 7.0f);
  SetIdentity(a.Columns(2, 2), 2);
  EXPECT_TRUE(Read(a) == Identity(5));
}

TEST(MatrixTest, FindsWhatOpenblasCannotDivideBy) {
  for (float x : {1e30f, -1e38f, INFINITY, NAN}) {
    const Stored<std::complex<float>> a(Identity(9));
    a(3, 3) = {0, x};
    EXPECT_EQ(AreModerate(a), x == 1e30f);
    EXPECT_EQ(IsDiagonalModerate(a), x == 1e30f);
  }
}

}  // namespace
}  // namespace sgraph::kernels::lapack
