#include "cc/kernels/indexing/kernels.h"

#include "cc/kernels/indexing/scatter_add.h"

namespace sgraph::kernels {

std::span<const Kernel> IndexingKernels() {
  static constexpr Kernel kKernels[] = {{"sgraph.scatter_add", ScatterAdd}};
  return kKernels;
}

}  // namespace sgraph::kernels
