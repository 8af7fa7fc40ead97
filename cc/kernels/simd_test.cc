#include "cc/kernels/simd.h"

#include <cstddef>

#include "cc/kernels/test_support.h"
#include "gtest/gtest.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cc/kernels/simd_test.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sgraph::kernels::HWY_NAMESPACE {

size_t VectorBytes() {
  return hwy::HWY_NAMESPACE::Lanes(hwy::HWY_NAMESPACE::ScalableTag<uint8_t>());
}

}  // namespace sgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sgraph::kernels {

TEST(SimdTest, RunsTheVersionThatIsAskedFor) {
  for (InstructionSet set : InstructionSets()) {
    EXPECT_EQ(SGRAPH_FOR_INSTRUCTION_SET(VectorBytes, set)(),
              16u << static_cast<int>(set));
  }
}

}  // namespace sgraph::kernels
#endif
