#include "cc/kernels/fusion/kernels.h"

#include "cc/kernels/fusion/interpreter.h"

namespace sgraph::kernels {

std::span<const Kernel> FusionKernels() {
  static constexpr Kernel kKernels[] = {{"sgraph.fusion", RunFusion}};
  return kKernels;
}

}  // namespace sgraph::kernels
