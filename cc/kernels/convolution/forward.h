#ifndef SGRAPH_CC_KERNELS_CONVOLUTION_FORWARD_H_
#define SGRAPH_CC_KERNELS_CONVOLUTION_FORWARD_H_

#include "cc/kernels/call.h"

namespace sgraph::kernels::convolution {

// The output, from the input and the weights. ReadProblem has the attributes.
void Convolve(const Call& call);

}  // namespace sgraph::kernels::convolution

#endif  // SGRAPH_CC_KERNELS_CONVOLUTION_FORWARD_H_
