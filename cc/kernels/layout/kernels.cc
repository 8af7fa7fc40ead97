#include "cc/kernels/layout/kernels.h"

#include "cc/kernels/layout/transpose.h"

namespace sgraph::kernels {

std::span<const Kernel> LayoutKernels() {
  static constexpr Kernel kKernels[] = {
      {"sgraph.transpose", Transpose},
      {"sgraph.transpose_and_add", TransposeAndAdd}};
  return kKernels;
}

}  // namespace sgraph::kernels
