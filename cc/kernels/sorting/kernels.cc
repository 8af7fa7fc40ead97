#include "cc/kernels/sorting/kernels.h"

#include "cc/kernels/sorting/sort.h"
#include "cc/kernels/sorting/top_k.h"

namespace sgraph::kernels {

std::span<const Kernel> SortingKernels() {
  static constexpr Kernel kKernels[] = {{"sgraph.sort", Sort},
                                        {"sgraph.top_k", TopK}};
  return kKernels;
}

}  // namespace sgraph::kernels
