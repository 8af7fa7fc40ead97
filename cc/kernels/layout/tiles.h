#ifndef SGRAPH_CC_KERNELS_LAYOUT_TILES_H_
#define SGRAPH_CC_KERNELS_LAYOUT_TILES_H_

#include <cstddef>
#include <cstdint>

#include "cc/kernels/instruction_set.h"

namespace sgraph::kernels {

// A matrix, and the place for its transpose. The rows of each are contiguous.
struct Tile {
  const std::byte* from;
  std::byte* to;
  int64_t rows, columns;           // Of `from`.
  int64_t from_stride, to_stride;  // From row to row, in bytes.
  int64_t element_bytes;
};

using TileTransposer = void (*)(const Tile&);

// For tiles whose elements have this size, which may be any.
TileTransposer TileTransposerFor(int64_t element_bytes, InstructionSet set);

// Sets each of `count` sums to the sum of two terms, with these signs.
using RowAdder = void (*)(const std::byte* first, int first_sign,
                          const std::byte* second, int second_sign,
                          int64_t count, std::byte* sums);

// For floats of 4 or 8 bytes.
RowAdder RowAdderFor(int64_t element_bytes, InstructionSet set);

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_LAYOUT_TILES_H_
