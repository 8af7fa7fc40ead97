#ifndef SGRAPH_CC_KERNELS_FUSION_REPEAT_H_
#define SGRAPH_CC_KERNELS_FUSION_REPEAT_H_

#include <cstdint>

#include "cc/kernels/instruction_set.h"

namespace sgraph::kernels {

// Writes each of `count` values, which are `stride` apart, `times` times in a
// row. It may write up to a granule past the end.
using Repeat = void (*)(const void* values, int64_t count, int64_t stride,
                        int64_t times, void* result);

// For elements of 1, 2, 4 or 8 bytes; else null.
Repeat FindRepeat(int width, InstructionSet set);

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_FUSION_REPEAT_H_
