#ifndef SGRAPH_CC_KERNELS_CONVOLUTION_WEIGHTS_GRADIENT_H_
#define SGRAPH_CC_KERNELS_CONVOLUTION_WEIGHTS_GRADIENT_H_

#include "cc/kernels/call.h"

namespace sgraph::kernels::convolution {

// The cotangent of the weights, from the input and the output's cotangent.
// ReadProblem has the attributes.
void WeightsGradient(const Call& call);

}  // namespace sgraph::kernels::convolution

#endif  // SGRAPH_CC_KERNELS_CONVOLUTION_WEIGHTS_GRADIENT_H_
