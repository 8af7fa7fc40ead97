#ifndef SGRAPH_CC_KERNELS_FUSION_REDUCER_H_
#define SGRAPH_CC_KERNELS_FUSION_REDUCER_H_

#include <cstdint>

#include "cc/kernels/instruction_set.h"
#include "cc/pjrt_shim/base/tensor_type.h"

namespace sgraph::kernels {

// Modules store the numbers.
enum class Reduction {
  kSum = 0,
  kProduct,
  kMaximum,
  kMinimum,
  kArgMaximum,
  kSumOfProducts
};

// The loops of one reduction, on i32, i64, f32 or f64. The greatest of values
// among which is a NaN is NaN, and a tie goes to the first.
struct Reducer {
  int width = 0;  // Of an element, in bytes; 0 if there is no such reduction.

  // Reduces each row of a dense matrix, and may read and write up to a
  // granule too far. Only kSumOfProducts, which is for floats, has `factors`.
  void (*reduce_rows)(const void* matrix, const void* factors, int64_t rows,
                      int64_t columns, void* totals) = nullptr;
  // Combines each of `totals` with the term at its place.
  void (*accumulate)(void* totals, const void* terms, int64_t count) = nullptr;

  // The rest are for kArgMaximum alone.

  // For each row, `offset` plus the column at which its maximum is.
  void (*find_in_rows)(const void* matrix, int64_t rows, int64_t columns,
                       const void* maxima, int64_t offset,
                       int64_t* indices) = nullptr;
  // Like `accumulate`, and writes `round` in `rounds` where a term is greater.
  // Those are integers of the elements' width.
  void (*accumulate_rounds)(void* maxima, void* rounds, const void* terms,
                            int64_t count, int round) = nullptr;
  // Like `accumulate`, for values with their indices, in any order.
  void (*accumulate_indexed)(void* maxima, int64_t* indices, const void* terms,
                             const int64_t* term_indices,
                             int64_t count) = nullptr;
};

Reducer FindReducer(Reduction reduction, DType dtype, InstructionSet set);

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_FUSION_REDUCER_H_
