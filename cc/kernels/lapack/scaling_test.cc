#include "cc/kernels/lapack/scaling.h"

#include "cc/kernels/lapack/test_matrices.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::lapack {
namespace {

using T = std::complex<float>;

TEST(ScalingTest, BringsAMatrixIntoRangeExactly) {
  for (double size : {0x1p-100, 1.0, 0x1p127}) {
    const Plain given = size * Random(40, 3, true);
    const Stored<T> a(given, true);
    const Scaling scaling = Normalize(a);
    EXPECT_TRUE(scaling.scale * Read(a) == given);
    EXPECT_NEAR(scaling.lengths[0], 8, 4);
    EXPECT_TRUE(scaling.spread < 2 && !scaling.has_zeros);
  }
}

TEST(ScalingTest, FindsGradingAndWhatIsNotFinite) {
  const Stored<T> a(Identity(3), true);
  a(1, 1) = 0x1p-100;
  a(2, 2) = 0;
  EXPECT_TRUE(Normalize(a).spread == 0x1p100 && Normalize(a).has_zeros);
  for (float x : {NAN, -INFINITY}) {
    a(0, 2) = {0, x};
    EXPECT_TRUE(std::isnan(Normalize(a).scale));
  }
}

}  // namespace
}  // namespace sgraph::kernels::lapack
