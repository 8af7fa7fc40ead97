#include "cc/kernels/convolution/blocking.h"

#include "cc/kernels/convolution/test_cases.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::convolution {
namespace {

Blocking Choose(const Problem& p) {
  const auto& [n, z, y, x] = p.slides;
  return ChooseBlocking(p, {Phases(n), Phases(z), Phases(y), Phases(x)},
                        {4, 8, 2}, 1 << 17);
}

TEST(BlockingTest, LanesRunAlongAnAxisThatFillsThem) {
  EXPECT_EQ(Choose(ImageProblem(2, 32, 1, 3, 32, false)).lanes,
            Lanes::kFeatures);
  EXPECT_EQ(Choose(ImageProblem(2, 32, 32, 1, 1, true)).lanes, Lanes::kGroups);
  EXPECT_EQ(Choose(ImageProblem(2, 32, 1, 32, 1, true)).lanes, Lanes::kPlaces);
}

TEST(BlockingTest, OnlyLargeProblemsAreCut) {
  const Blocking small = Choose(ImageProblem(1, 8, 1, 4, 4, true));
  EXPECT_EQ(small.tasks * small.tiles * small.units, 1);
  const Blocking large = Choose(ImageProblem(64, 4096, 1, 256, 256, true));
  const auto [n, z, y, x] = large.tile_cycles;
  EXPECT_LT(n * z * y * x, 200);
  EXPECT_EQ(large.unit_features, 16);
}

}  // namespace
}  // namespace sgraph::kernels::convolution
