#ifndef SGRAPH_CC_KERNELS_SORTING_TOP_K_H_
#define SGRAPH_CC_KERNELS_SORTING_TOP_K_H_

#include "cc/kernels/call.h"

namespace sgraph::kernels {

// Gives the int32 indices of the greatest elements along the last axis, in
// descending order, as many as the result has room for. NaN is the greatest,
// -0.0 equals 0.0, and the first of equal elements comes first.
void TopK(const Call& call);

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_SORTING_TOP_K_H_
