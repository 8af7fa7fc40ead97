#include "cc/kernels/convolution/kernels.h"

namespace sgraph::kernels {

std::span<const Kernel> ConvolutionKernels() { return {}; }

}  // namespace sgraph::kernels
