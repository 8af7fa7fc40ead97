#include "cc/kernels/convolution/kernels.h"

#include "cc/kernels/convolution/forward.h"
#include "cc/kernels/convolution/weights_gradient.h"

namespace sgraph::kernels {

std::span<const Kernel> ConvolutionKernels() {
  static constexpr Kernel kKernels[] = {
      {"sgraph.conv", convolution::Convolve},
      {"sgraph.conv_weights_gradient", convolution::WeightsGradient},
  };
  return kKernels;
}

}  // namespace sgraph::kernels
