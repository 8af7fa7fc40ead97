#ifndef SGRAPH_CC_KERNELS_PRODUCTS_MATMUL_H_
#define SGRAPH_CC_KERNELS_PRODUCTS_MATMUL_H_

#include "cc/kernels/call.h"

namespace sgraph::kernels {

// Real products, as `ReadProductCall` describes them, in float32 or float64.
// A factor of a float32 one may be stored as bfloat16, float16 or int8.
void Matmul(const Call& call);

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_PRODUCTS_MATMUL_H_
