#include "cc/kernels/fusion/repeat.h"

#include "cc/kernels/fusion/operation.h"
#include "cc/kernels/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cc/kernels/fusion/repeat.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sgraph::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
void RepeatLoop(const void* values, int64_t count, int64_t stride,
                int64_t times, void* result) {
  const hn::CappedTag<T, kGranule> d;
  const T* in = static_cast<const T*>(values);
  T* out = static_cast<T*>(result);
  if (times == 1) {
    for (int64_t i = 0; i < count; ++i) out[i] = in[i * stride];
    return;
  }
  for (int64_t i = 0; i < count; ++i, out += times) {
    const auto value = hn::Set(d, in[i * stride]);
    HWY_UNROLL(2)
    for (int64_t j = 0; j < times; j += hn::Lanes(d))
      hn::StoreU(value, d, out + j);
  }
}

Repeat RepeatFor(int width) {
  if (width == 1) return RepeatLoop<uint8_t>;
  if (width == 2) return RepeatLoop<uint16_t>;
  if (width == 4) return RepeatLoop<uint32_t>;
  return width == 8 ? RepeatLoop<uint64_t> : nullptr;
}

}  // namespace
}  // namespace sgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sgraph::kernels {

Repeat FindRepeat(int width, InstructionSet set) {
  return SGRAPH_FOR_INSTRUCTION_SET(RepeatFor, set)(width);
}

}  // namespace sgraph::kernels
#endif
