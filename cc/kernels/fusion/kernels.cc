#include "cc/kernels/fusion/kernels.h"

namespace sgraph::kernels {

std::span<const Kernel> FusionKernels() { return {}; }

}  // namespace sgraph::kernels
