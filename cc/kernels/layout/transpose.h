#ifndef SGRAPH_CC_KERNELS_LAYOUT_TRANSPOSE_H_
#define SGRAPH_CC_KERNELS_LAYOUT_TRANSPOSE_H_

#include "cc/kernels/call.h"

namespace sgraph::kernels {

// Axis i of the result is axis `permutation[i]` of the operand.
void Transpose(const Call& call);

// The same for float32 or float64, plus a second operand of the result's type.
// `signs` has 1 or -1 for each of the two terms.
void TransposeAndAdd(const Call& call);

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_LAYOUT_TRANSPOSE_H_
