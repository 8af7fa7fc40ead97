#ifndef SGRAPH_CC_KERNELS_INDEXING_TAKE_H_
#define SGRAPH_CC_KERNELS_INDEXING_TAKE_H_

#include "cc/kernels/call.h"

namespace sgraph::kernels {

// Operands: an array (outer, length, inner) of any dtype, and i32 indices
// (count), which are clamped. The result is `array[:, indices]`.
void Take(const Call& call);

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_INDEXING_TAKE_H_
