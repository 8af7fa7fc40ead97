#ifndef SGRAPH_CC_KERNELS_SORTING_KEYS_H_
#define SGRAPH_CC_KERNELS_SORTING_KEYS_H_

#include <cstdint>

#include "cc/kernels/instruction_set.h"
#include "cc/pjrt_shim/base/tensor_type.h"

namespace sgraph::kernels {

// Maps the values of one dtype to signed integers that are in their order.
// Both zeros have one key, and all NaNs have one, which is the greatest.
template <typename Key>
struct KeyCodec {
  // Returns whether it met -0.0 or a NaN, which `decode` does not give back.
  bool (*encode)(const void* values, int64_t count, Key* keys);
  // `values` may be `keys` itself, if they have one size.
  void (*decode)(const Key* keys, int64_t count, void* values);
  // Gives the zeros and NaNs of `sorted` the bits and order of those in `row`.
  void (*restore)(const void* row, int64_t length, void* sorted);
  Key (*key_at)(const void* values, int64_t index);
};

// Key is int32_t or int64_t. Throws Error if `dtype` is wider, or complex.
template <typename Key>
KeyCodec<Key> CodecFor(DType dtype, InstructionSet set);
template <>
KeyCodec<int32_t> CodecFor(DType dtype, InstructionSet set);
template <>
KeyCodec<int64_t> CodecFor(DType dtype, InstructionSet set);

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_SORTING_KEYS_H_
