#ifndef SGRAPH_CC_KERNELS_PRODUCTS_PACKING_H_
#define SGRAPH_CC_KERNELS_PRODUCTS_PACKING_H_

#include <cstddef>
#include <cstdint>

#include "cc/kernels/instruction_set.h"
#include "cc/pjrt_shim/base/tensor_type.h"

namespace sgraph::kernels {

// Part of a factor: some lines, which are rows of the left one or columns of
// the right one, each of `depth` terms. Strides are in bytes.
struct Lines {
  const std::byte* data;
  int64_t count, line_stride;
  int64_t depth, depth_stride;
};

// Copies that widen as the microkernels do, into the orders that they read
// fastest. `to` and `stride` are multiples of a cache line.
struct Packers {
  using Function = void (*)(const Lines& lines, std::byte* to, int64_t stride);

  // Panels `stride` apart, each of `depth` by `panel_columns` elements. The
  // last vector is filled up.
  Function panels;
  // Strips `stride` apart, each of `depth` by kPackedStripRows elements, of
  // which kStripRows count. The lines must be adjacent.
  Function strips;
  // Contiguous lines `stride` apart. Zeros fill the last vector.
  Function rows;
};

// Null for a dtype that has no microkernels.
const Packers* FindPackers(DType stored, InstructionSet set);

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_PRODUCTS_PACKING_H_
