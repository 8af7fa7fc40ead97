#include "cc/kernels/lapack/kernels.h"

namespace sgraph::kernels {

std::span<const Kernel> LapackKernels() { return {}; }

}  // namespace sgraph::kernels
