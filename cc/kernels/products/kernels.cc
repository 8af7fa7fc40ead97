#include "cc/kernels/products/kernels.h"

#include "cc/kernels/openblas/library.h"
#include "cc/kernels/products/blas.h"
#include "cc/kernels/products/matmul.h"

namespace sgraph::kernels {

std::span<const Kernel> ProductKernels() {
  static constexpr Kernel kKernels[] = {
      {"sgraph.matmul", Matmul},
      {"sgraph.blas_matmul", BlasMatmul, openblas::IsAvailable}};
  return kKernels;
}

}  // namespace sgraph::kernels
