#ifndef SGRAPH_CC_KERNELS_PRODUCTS_MICROKERNELS_H_
#define SGRAPH_CC_KERNELS_PRODUCTS_MICROKERNELS_H_

#include <cstddef>
#include <cstdint>

#include "cc/kernels/instruction_set.h"
#include "cc/pjrt_shim/base/tensor_type.h"

namespace sgraph::kernels {

inline constexpr int kStripRows = 6, kDotRows = 3, kDotColumns = 4;
// A packed strip has room for this many rows.
inline constexpr int kPackedStripRows = 8;

// Memory to fetch while a microkernel computes, in the order in which it lies:
// runs of `run_bytes` that start `run_stride` apart.
struct Prefetch {
  const std::byte* run;
  int64_t run_bytes, run_stride;
  // The bytes to go on by, for each vector of the right factor that is read.
  int64_t step;
  int64_t position = 0;

  const std::byte* Take(int64_t vectors) {
    const std::byte* start = run + position;
    position += vectors * step;
    if (position >= run_bytes) {
      run += run_stride;
      position = 0;
    }
    return start;
  }
};

// A few rows times a matrix. The left factor has the result's dtype, and the
// right one is widened as it is read. Strides are in bytes.
struct Strip {
  const std::byte* left;
  int64_t left_row, left_depth;
  const std::byte* right;
  // From one panel of columns to the next, or for `dots` from one column.
  int64_t right_column, right_depth;
  std::byte* result;
  int64_t result_row, result_column;
  int64_t columns, depth;
  // Whether the sums are added to the result, or replace it.
  bool accumulates;
  Prefetch prefetch;
};

// The innermost loops, whose sums stay in registers. Each array has a function
// for each number of rows, from 1.
struct Microkernels {
  using Function = void (*)(Strip&);

  int64_t lanes, panel_columns;
  // Sums of outer products. The rows of the result and of each panel are
  // contiguous, and the latter are read in whole vectors.
  Function outer[kStripRows];
  // Dot products. Both factors are contiguous in depth.
  Function dots[kDotRows];
};

// For a right factor of float32, bfloat16, float16 or int8, with a float32
// result; or of float64, with the same. Null for any other.
const Microkernels* FindMicrokernels(DType right, InstructionSet set);

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_PRODUCTS_MICROKERNELS_H_
