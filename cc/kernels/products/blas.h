#ifndef SGRAPH_CC_KERNELS_PRODUCTS_BLAS_H_
#define SGRAPH_CC_KERNELS_PRODUCTS_BLAS_H_

#include "cc/kernels/call.h"

namespace sgraph::kernels {

// Complex products through OpenBLAS, as `ReadProductCall` describes them. All
// arrays have one dtype. Each factor is contiguous one way, and its lines do
// not overlap.
void BlasMatmul(const Call& call);

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_PRODUCTS_BLAS_H_
