#ifndef SGRAPH_CC_KERNELS_CONVOLUTION_STRIDED_COPY_H_
#define SGRAPH_CC_KERNELS_CONVOLUTION_STRIDED_COPY_H_

#include <array>
#include <cstdint>

#include "cc/kernels/instruction_set.h"

namespace sgraph::kernels::convolution {

// A size, a stride or an index for each axis of an array.
using Axes = std::array<int64_t, 6>;

template <typename T>
struct Strided {
  T* data;
  Axes strides;  // In elements. They may be negative, and 0 in a source.
};

// Copies between arrays that do not overlap, in whichever order is fast.
template <typename T>
using StridedCopy = void (*)(const Axes& sizes, const Strided<const T>& from,
                             const Strided<T>& to);

// For float and double.
template <typename T>
StridedCopy<T> StridedCopyFor(InstructionSet set);

}  // namespace sgraph::kernels::convolution

#endif  // SGRAPH_CC_KERNELS_CONVOLUTION_STRIDED_COPY_H_
