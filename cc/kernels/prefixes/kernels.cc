#include "cc/kernels/prefixes/kernels.h"

#include "cc/kernels/prefixes/cumulative.h"

namespace sgraph::kernels {

std::span<const Kernel> PrefixKernels() {
  static constexpr Kernel kKernels[] = {{"sgraph.cumulative", Cumulative}};
  return kKernels;
}

}  // namespace sgraph::kernels
