#ifndef SGRAPH_CC_KERNELS_INDEXING_SCATTER_ADD_H_
#define SGRAPH_CC_KERNELS_INDEXING_SCATTER_ADD_H_

#include "cc/kernels/call.h"

namespace sgraph::kernels {

// Operands: a table (rows, width), updates (count, width) of its dtype, and i32
// indices (count). The result, which may be in the table's place, has each
// update added to the row at its index, or left out if there is no such row.
//
// The dtype is f32, f64 or an integer of 32 or 64 bits. A row of f32 that gets
// many updates is summed in f64.
void ScatterAdd(const Call& call);

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_INDEXING_SCATTER_ADD_H_
