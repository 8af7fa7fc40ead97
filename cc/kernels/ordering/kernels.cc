#include "cc/kernels/ordering/kernels.h"

namespace sgraph::kernels {

std::span<const Kernel> OrderingKernels() { return {}; }

}  // namespace sgraph::kernels
