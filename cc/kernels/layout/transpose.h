#ifndef SGRAPH_CC_KERNELS_LAYOUT_TRANSPOSE_H_
#define SGRAPH_CC_KERNELS_LAYOUT_TRANSPOSE_H_

#include "cc/kernels/call.h"

namespace sgraph::kernels {

// Axis i of the result is axis `permutation[i]` of the operand.
void Transpose(const Call& call);

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_LAYOUT_TRANSPOSE_H_
