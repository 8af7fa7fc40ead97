#include "cc/kernels/convolution/packing.h"

#include <vector>

#include "cc/kernels/convolution/test_cases.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::convolution {
namespace {

TEST(PackingTest, SurroundsATileWithZeros) {
  const Plan plan(ImageProblem(1, 2, 1, 1, 16, true), {4, 4, 2}, 1024);
  const float input[] = {1, 2, 3, 4};
  PackedInput<float> packed(plan, BestInstructionSet());
  packed.Load(input, plan.GetUnit(0), plan.GetTile(0));
  EXPECT_EQ(
      std::vector(packed.data(), packed.data() + 16),
      std::vector<float>({0, 0, 0, 0, 0, 1, 2, 0, 0, 3, 4, 0, 0, 0, 0, 0}));
}

}  // namespace
}  // namespace sgraph::kernels::convolution
