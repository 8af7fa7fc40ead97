#ifndef SGRAPH_CC_KERNELS_FUSION_INTERPRETER_H_
#define SGRAPH_CC_KERNELS_FUSION_INTERPRETER_H_

#include "cc/kernels/call.h"

namespace sgraph::kernels {

// Runs the fusion that program.h describes, one instruction at a time on each
// tile. So it reads each operand once, and stores nothing but its results.
void RunFusion(const Call& call);

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_FUSION_INTERPRETER_H_
