#include "cc/kernels/fusion/repeat.h"

#include <vector>

#include "cc/kernels/fusion/operation.h"
#include "cc/kernels/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

TEST(RepeatTest, RepeatsEachValue) {
  const std::vector<uint16_t> values = {1, 0, 2, 0, 3};
  for (InstructionSet set : InstructionSets()) {
    for (int times : {1, 3, 32, 45}) {
      std::vector<uint16_t> result(3 * times + kGranule);
      FindRepeat(2, set)(values.data(), 3, 2, times, result.data());
      for (int i = 0; i < 3 * times; ++i) EXPECT_EQ(result[i], 1 + i / times);
    }
    EXPECT_FALSE(FindRepeat(16, set));
  }
}

}  // namespace
}  // namespace sgraph::kernels
