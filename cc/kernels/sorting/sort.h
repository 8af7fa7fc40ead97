#ifndef SGRAPH_CC_KERNELS_SORTING_SORT_H_
#define SGRAPH_CC_KERNELS_SORTING_SORT_H_

#include "cc/kernels/call.h"

namespace sgraph::kernels {

// Sorts operands of one shape along their last axis, stably, by the first
// `keys` of them. NaN comes last, and -0.0 equals 0.0. For each result,
// `sources` has the operand that it holds, or -1 for the int32 or int64 index
// that each element came from.
void Sort(const Call& call);

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_SORTING_SORT_H_
