// Loads of stored numbers as the wider ones that products are computed in.

#if defined(SGRAPH_CC_KERNELS_PRODUCTS_WIDENING_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef SGRAPH_CC_KERNELS_PRODUCTS_WIDENING_INL_H_
#undef SGRAPH_CC_KERNELS_PRODUCTS_WIDENING_INL_H_
#else
#define SGRAPH_CC_KERNELS_PRODUCTS_WIDENING_INL_H_
#endif

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "cc/pjrt_shim/base/tensor_type.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sgraph::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename Stored>
using Widened =
    std::conditional_t<std::is_same_v<Stored, double>, double, float>;

// The vectors in a row of a panel: as many as leave registers for the factors.
inline constexpr int kPanelVectors = HWY_MAX_BYTES == 64 ? 4 : 2;

template <typename Stored, class D>
HWY_INLINE hn::Vec<D> LoadWidened(D d, const std::byte* from) {
  const auto stored =
      hn::LoadU(hn::Rebind<Stored, D>(), reinterpret_cast<const Stored*>(from));
  if constexpr (std::is_same_v<Stored, hn::TFromD<D>>) {
    return stored;
  } else if constexpr (std::is_same_v<Stored, int8_t>) {
    return hn::ConvertTo(d, hn::PromoteTo(hn::RebindToSigned<D>(), stored));
  } else if constexpr (std::is_same_v<Stored, hwy::float16_t> &&
                       HWY_MAX_BYTES == 16) {
    // Without F16C, Highway takes the top exponent for a finite one.
    const hn::RebindToUnsigned<D> du;
    const auto wide = hn::PromoteTo(d, stored);
    const auto top = hn::BitCast(d, hn::Set(du, 0x7F800000));
    const auto is_special = hn::Ge(hn::Abs(wide), hn::Set(d, 65536.0f));
    return hn::IfThenElse(is_special, hn::Or(wide, top), wide);
  } else {
    return hn::PromoteTo(d, stored);
  }
}

// `count` elements that are `stride` bytes apart, and then zeros.
template <typename Stored, class D>
HWY_NOINLINE hn::Vec<D> GatherWidened(D d, const std::byte* from,
                                      int64_t stride, int64_t count) {
  if constexpr (std::is_same_v<Stored, hn::TFromD<D>>) {
    if (stride == sizeof(Stored))
      return hn::LoadN(d, reinterpret_cast<const Stored*>(from), count);
  }
  std::byte dense[hn::MaxLanes(D()) * sizeof(Stored)] = {};
  for (int64_t i = 0; i < count; ++i)
    std::memcpy(dense + i * sizeof(Stored), from + i * stride, sizeof(Stored));
  return LoadWidened<Stored>(d, dense);
}

// The address of `Table<Stored>::kValue`; null for a dtype that has none.
template <template <typename> class Table>
auto* TableFor(DType stored) {
  return stored == DType::kF32    ? &Table<float>::kValue
         : stored == DType::kF64  ? &Table<double>::kValue
         : stored == DType::kBF16 ? &Table<hwy::bfloat16_t>::kValue
         : stored == DType::kF16  ? &Table<hwy::float16_t>::kValue
         : stored == DType::kI8   ? &Table<int8_t>::kValue
                                  : nullptr;
}

}  // namespace sgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // SGRAPH_CC_KERNELS_PRODUCTS_WIDENING_INL_H_
