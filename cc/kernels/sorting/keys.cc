#include "cc/kernels/sorting/keys.h"

#include <limits>
#include <type_traits>

#include "cc/kernels/call.h"
#include "cc/kernels/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cc/kernels/sorting/keys.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sgraph::kernels::HWY_NAMESPACE {
namespace {

template <typename T>
struct Integers {
  using Bits = T;
  // Moves the unsigned values that a key could not hold into its range.
  template <typename Key>
  static constexpr Key kFlip = std::is_unsigned_v<T> && sizeof(T) == sizeof(Key)
                                   ? std::numeric_limits<Key>::min()
                                   : 0;

  template <typename Key>
  static Key ToKey(T value) {
    return static_cast<Key>(value) ^ kFlip<Key>;
  }
  template <typename Key>
  static T FromKey(Key key) {
    return static_cast<T>(key ^ kFlip<Key>);
  }
  static bool IsAmbiguous(T) { return false; }
  static void Restore(const void*, int64_t, void*) {}
};

// Only their bits are read, so subnormals keep their order and their value.
template <typename Signed, Signed kInfinity>
struct Floats {
  using Bits = Signed;
  static constexpr Bits kSign = std::numeric_limits<Bits>::min();
  static constexpr Bits kNanKey = kInfinity + 1;

  static Bits Magnitude(Bits bits) { return bits & ~kSign; }
  template <typename Key>
  static Key ToKey(Bits bits) {
    const Bits magnitude = Magnitude(bits);
    const Bits number = bits < 0 ? -magnitude : magnitude;
    return magnitude > kInfinity ? kNanKey : number;
  }
  template <typename Key>
  static Bits FromKey(Key key) {
    return static_cast<Bits>(key < 0 ? -key | kSign : key);
  }
  static bool IsAmbiguous(Bits bits) {
    return (bits == kSign) | (Magnitude(bits) > kInfinity);
  }

  static void Restore(const void* row, int64_t length, void* sorted) {
    const Bits* values = static_cast<const Bits*>(row);
    int64_t next_zero = 0, next_nan = 0;
    for (int64_t i = 0; i < length; ++i) {
      next_zero += ToKey<Bits>(values[i]) < 0;
      next_nan += Magnitude(values[i]) <= kInfinity;
    }
    for (int64_t i = 0; i < length; ++i) {
      const Bits magnitude = Magnitude(values[i]);
      if (magnitude != 0 && magnitude <= kInfinity) continue;
      int64_t& next = magnitude == 0 ? next_zero : next_nan;
      // The bound holds unless another thread writes to the operand.
      if (next < length) static_cast<Bits*>(sorted)[next++] = values[i];
    }
  }
};

// The compiler vectorizes these loops for each instruction set.
template <typename Format, typename Key>
struct Loops {
  using Bits = Format::Bits;

  static bool Encode(const void* values, int64_t count, Key* keys) {
    Bits is_ambiguous = 0;
#pragma GCC ivdep
    for (int64_t i = 0; i < count; ++i) {
      const Bits bits = static_cast<const Bits*>(values)[i];
      keys[i] = Format::template ToKey<Key>(bits);
      is_ambiguous |= Format::IsAmbiguous(bits);
    }
    return is_ambiguous;
  }
  static void Decode(const Key* keys, int64_t count, void* values) {
#pragma GCC ivdep
    for (int64_t i = 0; i < count; ++i)
      static_cast<Bits*>(values)[i] = Format::FromKey(keys[i]);
  }
  static Key KeyAt(const void* values, int64_t index) {
    return Format::template ToKey<Key>(static_cast<const Bits*>(values)[index]);
  }
};

template <typename Key, typename Format>
KeyCodec<Key> Codec() {
  if constexpr (sizeof(typename Format::Bits) > sizeof(Key)) {
    FailExpectation("keys of at most 32 bits");
  } else {
    using L = Loops<Format, Key>;
    return {L::Encode, L::Decode, Format::Restore, L::KeyAt};
  }
}

template <typename Key>
KeyCodec<Key> FindCodec(DType dtype) {
  switch (dtype) {
    case DType::kBool:
    case DType::kU8:
      return Codec<Key, Integers<uint8_t>>();
    case DType::kU16:
      return Codec<Key, Integers<uint16_t>>();
    case DType::kU32:
      return Codec<Key, Integers<uint32_t>>();
    case DType::kU64:
      return Codec<Key, Integers<uint64_t>>();
    case DType::kI8:
      return Codec<Key, Integers<int8_t>>();
    case DType::kI16:
      return Codec<Key, Integers<int16_t>>();
    case DType::kI32:
      return Codec<Key, Integers<int32_t>>();
    case DType::kI64:
      return Codec<Key, Integers<int64_t>>();
    case DType::kF16:
      return Codec<Key, Floats<int16_t, 0x7C00>>();
    case DType::kBF16:
      return Codec<Key, Floats<int16_t, 0x7F80>>();
    case DType::kF32:
      return Codec<Key, Floats<int32_t, 0x7F800000>>();
    case DType::kF64:
      return Codec<Key, Floats<int64_t, 0x7FF0000000000000>>();
    default:
      FailExpectation("keys that are not complex");
  }
}

KeyCodec<int32_t> NarrowCodec(DType dtype) { return FindCodec<int32_t>(dtype); }
KeyCodec<int64_t> WideCodec(DType dtype) { return FindCodec<int64_t>(dtype); }

}  // namespace
}  // namespace sgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sgraph::kernels {

template <>
KeyCodec<int32_t> CodecFor(DType dtype, InstructionSet set) {
  return SGRAPH_FOR_INSTRUCTION_SET(NarrowCodec, set)(dtype);
}

template <>
KeyCodec<int64_t> CodecFor(DType dtype, InstructionSet set) {
  return SGRAPH_FOR_INSTRUCTION_SET(WideCodec, set)(dtype);
}

}  // namespace sgraph::kernels
#endif
