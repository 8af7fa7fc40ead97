#ifndef SGRAPH_CC_KERNELS_FUSION_TILING_H_
#define SGRAPH_CC_KERNELS_FUSION_TILING_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "cc/kernels/fusion/program.h"

namespace sgraph::kernels {

// A part of one matrix: several whole rows, or a part of each of some rows.
struct Block {
  int64_t matrix, first_row, rows, first_column, columns;
  // Its place among the blocks of its columns, and among those of its rows.
  int64_t row_block, column_block;
};

// How a fusion is cut into blocks for threads, and those into tiles whose
// values fit the first cache. A tile is whole rows or a part of one, so it is a
// run of positions. Blocks decide the order of sums, so only the program
// decides them.
class Tiling {
 public:
  explicit Tiling(const FusionProgram& program);

  int64_t tile_rows() const { return tile_rows_; }
  int64_t tile_columns() const { return tile_columns_; }
  int64_t row_blocks() const { return row_blocks_; }
  int64_t column_blocks() const { return column_blocks_; }
  int64_t blocks() const { return batch_ * row_blocks_ * column_blocks_; }
  Block block(int64_t index) const;
  // How many blocks are worth handing to a thread.
  int64_t blocks_per_task() const { return blocks_per_task_; }

  // Each thread has a workspace, in which values share space if they can. A
  // stored reduction has three parts there: totals, rounds and indices.
  size_t workspace_bytes() const { return workspace_bytes_; }
  size_t offset(size_t instruction) const { return offsets_[instruction]; }
  // The room for each element of such a part is 8 bytes.
  size_t part_bytes() const { return part_bytes_; }

 private:
  void ChooseSizes(const FusionProgram& program, int bytes_per_position);

  int64_t batch_, rows_, columns_;
  int64_t tile_rows_, tile_columns_, block_rows_, row_blocks_, column_blocks_;
  int64_t blocks_per_task_;
  size_t workspace_bytes_ = 0, part_bytes_;
  std::vector<size_t> offsets_;
};

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_FUSION_TILING_H_
