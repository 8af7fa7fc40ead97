#include "cc/kernels/products/kernels.h"

namespace sgraph::kernels {

std::span<const Kernel> ProductKernels() { return {}; }

}  // namespace sgraph::kernels
