#include <bit>
#include <cmath>
#include <cstdint>

#include "cc/kernels/simd.h"
#include "cc/kernels/test_support.h"
#include "gtest/gtest.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cc/kernels/products/widening-inl_test.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which includes this file again for each target.
#include "cc/kernels/products/widening-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sgraph::kernels::HWY_NAMESPACE {

float Widen(uint16_t bits, bool is_bfloat16) {
  const hn::ScalableTag<float> d;
  const auto* from = reinterpret_cast<const std::byte*>(&bits);
  return hn::GetLane(is_bfloat16
                         ? GatherWidened<hwy::bfloat16_t>(d, from, 2, 1)
                         : GatherWidened<hwy::float16_t>(d, from, 2, 1));
}

}  // namespace sgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sgraph::kernels {

TEST(WideningTest, KeepsEveryNumberOfHalfPrecision) {
  for (InstructionSet set : InstructionSets()) {
    const auto widen = SGRAPH_FOR_INSTRUCTION_SET(Widen, set);
    for (uint32_t bits = 0; bits < 1 << 16; ++bits) {
      ASSERT_EQ(std::bit_cast<uint32_t>(widen(bits, true)), bits << 16);
      const float expected = std::bit_cast<_Float16>(uint16_t(bits));
      const float got = widen(bits, false);
      ASSERT_TRUE(std::isnan(expected) ? std::isnan(got) : got == expected)
          << bits;
    }
  }
}

}  // namespace sgraph::kernels
#endif
