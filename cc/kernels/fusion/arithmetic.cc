#include "cc/kernels/fusion/arithmetic.h"

#include <type_traits>

#include "cc/kernels/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cc/kernels/fusion/arithmetic.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sgraph::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// `kOperation` of two vectors of T, of which some operations ignore the second.
template <Operation kOperation, class V>
HWY_INLINE V Apply(V a, V b) {
  using enum Operation;
  const hn::DFromV<V> d;
  const hn::RebindToUnsigned<decltype(d)> du;
  if constexpr (kOperation == kMaximum || kOperation == kMinimum) {
    const V chosen = kOperation == kMaximum ? hn::Max(a, b) : hn::Min(a, b);
    if constexpr (hwy::IsFloat<hn::TFromV<V>>())
      return hn::IfThenElse(hn::IsEitherNaN(a, b), hn::NaN(d), chosen);
    return chosen;
  }
  if constexpr (kOperation == kAdd) return hn::Add(a, b);
  if constexpr (kOperation == kSubtract) return hn::Sub(a, b);
  if constexpr (kOperation == kMultiply) return hn::Mul(a, b);
  if constexpr (kOperation == kAnd) return hn::And(a, b);
  if constexpr (kOperation == kOr) return hn::Or(a, b);
  if constexpr (kOperation == kXor) return hn::Xor(a, b);
  if constexpr (kOperation == kShiftLeft)
    return hn::BitCast(d, hn::Shl(hn::BitCast(du, a), hn::BitCast(du, b)));
  if constexpr (kOperation == kShiftRightLogical)
    return hn::BitCast(d, hn::Shr(hn::BitCast(du, a), hn::BitCast(du, b)));
  if constexpr (kOperation == kShiftRightArithmetic) return hn::Shr(a, b);
  if constexpr (kOperation == kDivide) return hn::Div(a, b);
  if constexpr (kOperation == kSqrt) return hn::Sqrt(a);
  if constexpr (kOperation == kFloor) return hn::Floor(a);
  if constexpr (kOperation == kCeil) return hn::Ceil(a);
  if constexpr (kOperation == kRound) return hn::Round(a);
}

template <Operation kOperation, class V>
HWY_INLINE auto Compare(V a, V b) {
  using enum Operation;
  if constexpr (kOperation == kEqual) return hn::Eq(a, b);
  // Highway's Ne is false for a NaN on some instruction sets.
  if constexpr (kOperation == kNotEqual) return hn::Not(hn::Eq(a, b));
  if constexpr (kOperation == kLess) return hn::Lt(a, b);
  if constexpr (kOperation == kLessOrEqual) return hn::Le(a, b);
}

template <Operation kOperation, typename T, int kArity>
void ApplyLoop(const Source* operands, void* result, int64_t count) {
  const hn::ScalableTag<T> d;
  const Source first = operands[0], second = operands[kArity - 1];
  const T *a = first.as<T>(), *b = second.as<T>();
  for (T *out = static_cast<T*>(result), *end = out + count; out < end;
       out += kGranule, a += first.step(), b += second.step()) {
    HWY_UNROLL(4)
    for (size_t i = 0; i < kGranule; i += hn::Lanes(d)) {
      hn::StoreU(Apply<kOperation>(hn::LoadU(d, a + i), hn::LoadU(d, b + i)), d,
                 out + i);
    }
  }
}

template <Operation kOperation, typename T>
void CompareLoop(const Source* operands, void* result, int64_t count) {
  const hn::ScalableTag<T> d;
  const hn::RebindToUnsigned<decltype(d)> du;
  const hn::Rebind<uint32_t, decltype(d)> flags;
  const Source first = operands[0], second = operands[1];
  const T *a = first.as<T>(), *b = second.as<T>();
  for (uint32_t *out = static_cast<uint32_t*>(result), *end = out + count;
       out < end; out += kGranule, a += first.step(), b += second.step()) {
    HWY_UNROLL(4)
    for (size_t i = 0; i < kGranule; i += hn::Lanes(d)) {
      const auto holds =
          Compare<kOperation>(hn::LoadU(d, a + i), hn::LoadU(d, b + i));
      const auto ones =
          hn::IfThenElseZero(hn::RebindMask(du, holds), hn::Set(du, 1));
      if constexpr (sizeof(T) == 4) {
        hn::StoreU(ones, flags, out + i);
      } else {
        hn::StoreU(hn::TruncateTo(flags, ones), flags, out + i);
      }
    }
  }
}

template <typename T>
void SelectLoop(const Source* operands, void* result, int64_t count) {
  const hn::ScalableTag<T> d;
  const hn::Rebind<int32_t, decltype(d)> flags;
  const Source flag = operands[0], first = operands[1], second = operands[2];
  const int32_t* holds = flag.as<int32_t>();
  const T *a = first.as<T>(), *b = second.as<T>();
  for (T *out = static_cast<T*>(result), *end = out + count; out < end;
       out += kGranule, holds += flag.step(), a += first.step(),
         b += second.step()) {
    HWY_UNROLL(4)
    for (size_t i = 0; i < kGranule; i += hn::Lanes(d)) {
      hn::VFromD<decltype(d)> wide;
      if constexpr (sizeof(T) == 4) {
        wide = hn::LoadU(flags, holds + i);
      } else {
        wide = hn::PromoteTo(d, hn::LoadU(flags, holds + i));
      }
      hn::StoreU(hn::IfThenElse(hn::Eq(wide, hn::Zero(d)), hn::LoadU(d, b + i),
                                hn::LoadU(d, a + i)),
                 d, out + i);
    }
  }
}

// Without F16C, Highway takes the largest exponent of an f16 for a number's.
constexpr bool kEmulatesHalves = HWY_TARGET == HWY_SSE2;

template <class D, class V>
HWY_INLINE hn::Vec<D> PromoteHalves(D d, V halves) {
  const hn::RebindToSigned<D> di;
  const auto bits =
      hn::PromoteTo(di, hn::BitCast(hn::Rebind<uint16_t, D>(), halves));
  const auto size = hn::And(bits, hn::Set(di, 0x7fff));
  const auto bias =
      hn::IfThenElse(hn::Lt(size, hn::Set(di, 0x7c00)), hn::Set(di, 112 << 23),
                     hn::Set(di, 224 << 23));
  const auto subnormal = hn::Mul(hn::ConvertTo(d, size), hn::Set(d, 0x1p-24f));
  const auto wide = hn::IfThenElse(hn::Lt(size, hn::Set(di, 0x400)),
                                   hn::BitCast(di, subnormal),
                                   hn::Add(hn::ShiftLeft<13>(size), bias));
  return hn::BitCast(d, hn::Or(wide, hn::ShiftLeft<16>(hn::Xor(bits, size))));
}

template <class D, class V>
HWY_INLINE hn::Vec<D> DemoteToHalves(D d, V x) {
  const hn::DFromV<V> df;
  const hn::RebindToUnsigned<decltype(df)> du;
  const auto size = hn::Abs(x);
  const auto bits = hn::BitCast(du, size);
  // Both sums round to even: one in the bits, and one by the spacing near 0.5.
  const auto odd = hn::And(hn::ShiftRight<13>(bits), hn::Set(du, 1));
  auto half = hn::ShiftRight<13>(
      hn::Add(hn::Add(bits, odd), hn::Set(du, 0xfffu - (112u << 23))));
  const auto is_tiny = hn::RebindMask(du, hn::Lt(size, hn::Set(df, 0x1p-14f)));
  const auto fits = hn::RebindMask(du, hn::Lt(size, hn::Set(df, 0x1p16f)));
  const auto subnormal = hn::And(
      hn::BitCast(du, hn::Add(size, hn::Set(df, 0.5f))), hn::Set(du, 0x7ff));
  const auto special = hn::IfThenElse(hn::RebindMask(du, hn::IsNaN(x)),
                                      hn::Set(du, 0x7e00), hn::Set(du, 0x7c00));
  half =
      hn::IfThenElse(is_tiny, subnormal, hn::IfThenElse(fits, half, special));
  half = hn::Or(half, hn::ShiftRight<16>(hn::Xor(hn::BitCast(du, x), bits)));
  return hn::BitCast(d, hn::TruncateTo(hn::Rebind<uint16_t, D>(), half));
}

template <typename From, typename To>
void ConvertLoop(const Source* operands, void* result, int64_t count) {
  using Wider = std::conditional_t<(sizeof(From) > sizeof(To)), From, To>;
  const hn::Rebind<From, hn::ScalableTag<Wider>> from;
  const hn::Rebind<To, hn::ScalableTag<Wider>> to;
  const Source source = operands[0];
  const From* in = source.as<From>();
  for (To *out = static_cast<To*>(result), *end = out + count; out < end;
       out += kGranule, in += source.step()) {
    HWY_UNROLL(4)
    for (size_t i = 0; i < kGranule; i += hn::Lanes(to)) {
      const auto x = hn::LoadU(from, in + i);
      if constexpr (kEmulatesHalves && std::is_same_v<From, hwy::float16_t>) {
        hn::StoreU(PromoteHalves(to, x), to, out + i);
      } else if constexpr (kEmulatesHalves &&
                           std::is_same_v<To, hwy::float16_t>) {
        hn::StoreU(DemoteToHalves(to, x), to, out + i);
      } else if constexpr (sizeof(From) == sizeof(To)) {
        hn::StoreU(hn::ConvertTo(to, x), to, out + i);
      } else if constexpr (sizeof(From) < 4 && std::is_integral_v<From> &&
                           std::is_same_v<To, float>) {
        const hn::RebindToSigned<decltype(to)> integers;
        hn::StoreU(hn::ConvertTo(to, hn::PromoteTo(integers, x)), to, out + i);
      } else if constexpr (sizeof(From) < sizeof(To)) {
        hn::StoreU(hn::PromoteTo(to, x), to, out + i);
      } else if constexpr (std::is_unsigned_v<From>) {
        hn::StoreU(hn::TruncateTo(to, x), to, out + i);
      } else {
        hn::StoreU(hn::DemoteTo(to, x), to, out + i);
      }
    }
  }
}

template <Operation kOperation, typename T>
Elementwise Unary(int cost = 1) {
  return {ApplyLoop<kOperation, T, 1>, {sizeof(T)}, sizeof(T), cost};
}

template <Operation kOperation, typename T>
Elementwise Binary(int cost = 1) {
  return {ApplyLoop<kOperation, T, 2>, {sizeof(T), sizeof(T)}, sizeof(T), cost};
}

template <Operation kOperation, typename T>
Elementwise Comparison() {
  return {CompareLoop<kOperation, T>, {sizeof(T), sizeof(T)}, 4};
}

template <typename From, typename To>
Elementwise Conversion() {
  return {ConvertLoop<From, To>, {sizeof(From)}, sizeof(To)};
}

template <typename T>
Elementwise ArithmeticOf(Operation operation) {
  using enum Operation;
  using Bits = hwy::MakeSigned<T>;
  // clang-format off
  switch (operation) {
    case kSelect: return {SelectLoop<Bits>, {4, sizeof(T), sizeof(T)}, sizeof(T)};
    case kAdd: return Binary<kAdd, T>();
    case kSubtract: return Binary<kSubtract, T>();
    case kMultiply: return Binary<kMultiply, T>();
    case kMaximum: return Binary<kMaximum, T>();
    case kMinimum: return Binary<kMinimum, T>();
    case kEqual: return Comparison<kEqual, T>();
    case kNotEqual: return Comparison<kNotEqual, T>();
    case kLess: return Comparison<kLess, T>();
    case kLessOrEqual: return Comparison<kLessOrEqual, T>();
    case kAnd: return Binary<kAnd, Bits>();
    case kOr: return Binary<kOr, Bits>();
    case kXor: return Binary<kXor, Bits>();
    case kShiftLeft: return Binary<kShiftLeft, Bits>();
    case kShiftRightLogical: return Binary<kShiftRightLogical, Bits>();
    case kShiftRightArithmetic: return Binary<kShiftRightArithmetic, Bits>();
    default: break;
  }
  if constexpr (hwy::IsFloat<T>()) {
    switch (operation) {
      case kDivide: return Binary<kDivide, T>(3);
      case kSqrt: return Unary<kSqrt, T>(4);
      case kFloor: return Unary<kFloor, T>();
      case kCeil: return Unary<kCeil, T>();
      case kRound: return Unary<kRound, T>();
      default: break;
    }
  }
  // clang-format on
  return {};
}

Elementwise Arithmetic(Operation operation, DType dtype) {
  if (dtype == DType::kF32) return ArithmeticOf<float>(operation);
  if (dtype == DType::kF64) return ArithmeticOf<double>(operation);
  if (dtype == DType::kI32) return ArithmeticOf<int32_t>(operation);
  if (dtype == DType::kI64) return ArithmeticOf<int64_t>(operation);
  return {};
}

constexpr int Pair(DType from, DType to) {
  return static_cast<int>(from) << 8 | static_cast<int>(to);
}

Elementwise ConversionBetween(DType from, DType to) {
  using enum DType;
  // clang-format off
  switch (Pair(from, to)) {
    case Pair(kBool, kI32):
    case Pair(kU8, kI32): return Conversion<uint8_t, uint32_t>();
    case Pair(kI8, kI32): return Conversion<int8_t, int32_t>();
    case Pair(kU16, kI32): return Conversion<uint16_t, uint32_t>();
    case Pair(kI16, kI32): return Conversion<int16_t, int32_t>();
    case Pair(kBool, kF32):
    case Pair(kU8, kF32): return Conversion<uint8_t, float>();
    case Pair(kI8, kF32): return Conversion<int8_t, float>();
    case Pair(kU16, kF32): return Conversion<uint16_t, float>();
    case Pair(kI16, kF32): return Conversion<int16_t, float>();
    case Pair(kI32, kBool):
    case Pair(kI32, kU8):
    case Pair(kI32, kI8): return Conversion<uint32_t, uint8_t>();
    case Pair(kI32, kU16):
    case Pair(kI32, kI16): return Conversion<uint32_t, uint16_t>();
    case Pair(kI32, kI64): return Conversion<int32_t, int64_t>();
    case Pair(kU32, kI64): return Conversion<uint32_t, uint64_t>();
    case Pair(kI64, kI32): return Conversion<uint64_t, uint32_t>();
    case Pair(kI32, kF32): return Conversion<int32_t, float>();
    case Pair(kI32, kF64): return Conversion<int32_t, double>();
    case Pair(kI64, kF32): return Conversion<int64_t, float>();
    case Pair(kI64, kF64): return Conversion<int64_t, double>();
    case Pair(kF16, kF32): return Conversion<hwy::float16_t, float>();
    case Pair(kF32, kF16): return Conversion<float, hwy::float16_t>();
    case Pair(kBF16, kF32): return Conversion<hwy::bfloat16_t, float>();
    case Pair(kF32, kBF16): return Conversion<float, hwy::bfloat16_t>();
    case Pair(kF32, kF64): return Conversion<float, double>();
    case Pair(kF64, kF32): return Conversion<double, float>();
    default: return {};
  }
  // clang-format on
}

}  // namespace
}  // namespace sgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sgraph::kernels {

Elementwise FindArithmetic(Operation operation, DType dtype,
                           InstructionSet set) {
  return SGRAPH_FOR_INSTRUCTION_SET(Arithmetic, set)(operation, dtype);
}

Elementwise FindConversion(DType from, DType to, InstructionSet set) {
  return SGRAPH_FOR_INSTRUCTION_SET(ConversionBetween, set)(from, to);
}

}  // namespace sgraph::kernels
#endif
