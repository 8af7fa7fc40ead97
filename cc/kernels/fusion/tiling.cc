#include "cc/kernels/fusion/tiling.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "cc/kernels/call.h"
#include "cc/kernels/workers.h"

namespace sgraph::kernels {
namespace {

// The values of a tile get this much of the first cache.
constexpr int64_t kCacheBytes = 24 << 10;
constexpr int64_t kSmallestTile = 512, kLargestTile = 8192;
constexpr int64_t kLongestWholeRow = 1 << 20;
// A column's total takes one term from each tile of a block, in sequence.
constexpr int64_t kFewestTiles = 16, kMostTiles = 128;
// In additions of 4 bytes. A task takes about 8 microseconds, and it pays to
// wake a thread for four.
constexpr int64_t kTaskCost = 160'000, kFewestTasks = 4;

// Space for one value at a time.
struct Slot {
  int width;
  bool is_per_row;
  int parts = 1;
  bool is_free = false;
};

bool IsStoredReduction(const Instruction& instruction) {
  return instruction.operation == Operation::kStoreRowReduction ||
         instruction.operation == Operation::kStoreColumnReduction;
}

// These keep their values from one tile to the next.
bool OwnsItsSlot(const Instruction& instruction) {
  return instruction.operation == Operation::kLoad ||
         instruction.operation == Operation::kConstant ||
         IsStoredReduction(instruction);
}

// Gives each instruction its place in `slots`.
std::vector<size_t> AssignSlots(const std::vector<Instruction>& instructions,
                                std::vector<Slot>& slots) {
  std::vector<size_t> last_use(instructions.size()),
      assigned(instructions.size());
  for (size_t i = 0; i < instructions.size(); ++i) {
    for (int input : instructions[i].inputs)
      if (input >= 0) last_use[input] = i;
  }
  for (size_t i = 0; i < instructions.size(); ++i) {
    const Instruction& next = instructions[i];
    const auto release = [&](bool only_overwritable) {
      for (int input : next.inputs) {
        if (input < 0 || last_use[input] != i ||
            OwnsItsSlot(instructions[input]))
          continue;
        // Only an elementwise operation's value is never uniform.
        if (only_overwritable ==
            (next.elementwise.run && instructions[input].elementwise.run))
          slots[assigned[input]].is_free = true;
      }
    };
    release(true);
    if (next.operation != Operation::kStore) {
      const auto fits = [&](const Slot& slot) {
        return slot.is_free && slot.width == next.width &&
               slot.is_per_row == next.is_per_row;
      };
      assigned[i] = OwnsItsSlot(next)
                        ? slots.size()
                        : std::ranges::find_if(slots, fits) - slots.begin();
      if (IsStoredReduction(next)) {
        slots.push_back({8, false, next.reducer.find_in_rows ? 3 : 1});
      } else if (assigned[i] == slots.size()) {
        slots.push_back({next.width, next.is_per_row});
      }
      slots[assigned[i]].is_free = false;
    }
    release(false);
  }
  return assigned;
}

// What a tile keeps in the cache for each of its positions.
int BytesPerPosition(const std::vector<Instruction>& instructions,
                     const std::vector<size_t>& assigned, size_t slots) {
  std::vector<int> bytes(slots);
  for (size_t i = 0; i < instructions.size(); ++i) {
    const Instruction& next = instructions[i];
    if (next.operation == Operation::kStoreColumnReduction) {
      bytes[assigned[i]] = next.reducer.width;
    } else if (next.width && !next.is_per_row &&
               next.operation != Operation::kConstant) {
      bytes[assigned[i]] = next.width;
    }
  }
  return std::accumulate(bytes.begin(), bytes.end(), 0);
}

int64_t CostPerPosition(const std::vector<Instruction>& instructions) {
  int64_t cost = 1;
  for (const Instruction& next : instructions) {
    if (next.is_per_row || next.operation == Operation::kConstant) continue;
    cost += next.elementwise.cost * (next.width == 8 ? 2 : 1);
  }
  return cost;
}

}  // namespace

Tiling::Tiling(const FusionProgram& program)
    : batch_(program.batch), rows_(program.rows), columns_(program.columns) {
  std::vector<Slot> slots;
  const std::vector<size_t> assigned = AssignSlots(program.instructions, slots);
  ChooseSizes(program,
              BytesPerPosition(program.instructions, assigned, slots.size()));

  // The spare granules also keep slots from falling on the same cache sets.
  const auto bytes = [&](int width, bool is_per_row) {
    const int64_t count = tile_rows_ * (is_per_row ? 1 : tile_columns_);
    return RoundUp((count + 2 * kGranule) * width, 64);
  };
  part_bytes_ = bytes(8, false);
  std::vector<size_t> starts;
  for (const Slot& slot : slots) {
    starts.push_back(workspace_bytes_);
    workspace_bytes_ += slot.parts * bytes(slot.width, slot.is_per_row);
  }
  for (size_t slot : assigned) offsets_.push_back(starts[slot]);
}

void Tiling::ChooseSizes(const FusionProgram& program, int bytes_per_position) {
  const auto& instructions = program.instructions;
  const int64_t tile = std::clamp<int64_t>(
      std::bit_floor<uint64_t>(kCacheBytes / std::max(bytes_per_position, 1)),
      kSmallestTile, kLargestTile);
  const bool needs_whole_rows =
      std::ranges::any_of(instructions, &Instruction::is_per_row);
  Expect(!needs_whole_rows || columns_ <= kLongestWholeRow,
         "rows of at most 2^20 elements");

  const int64_t parts =
      needs_whole_rows ? 1 : CeilDiv(columns_, tile + tile / 2);
  tile_columns_ =
      parts == 1 ? columns_ : RoundUp(CeilDiv(columns_, parts), kGranule);
  tile_rows_ = parts == 1 ? std::clamp<int64_t>(tile / columns_, 1, rows_) : 1;
  // Whole granules are computed straight into a result.
  const int64_t multiple = kGranule / std::gcd(columns_, kGranule);
  if (tile_rows_ > multiple && tile_rows_ < rows_)
    tile_rows_ -= tile_rows_ % multiple;
  column_blocks_ = CeilDiv(columns_, tile_columns_);

  const bool reduces_columns =
      std::ranges::any_of(instructions, [](const Instruction& next) {
        return next.operation == Operation::kStoreColumnReduction;
      });
  const int64_t tiles = batch_ * CeilDiv(rows_, tile_rows_) * column_blocks_;
  const int64_t tiles_in_block =
      reduces_columns ? std::clamp(tiles / 16, kFewestTiles, kMostTiles) : 1;
  block_rows_ = std::min(rows_, tile_rows_ * tiles_in_block);
  row_blocks_ = CeilDiv(rows_, block_rows_);

  const int64_t block_cost =
      block_rows_ * tile_columns_ * CostPerPosition(instructions);
  blocks_per_task_ = CeilDiv(kTaskCost, block_cost);
  if (blocks() < kFewestTasks * kTaskCost / block_cost)
    blocks_per_task_ = blocks();
  // Long runs of memory for each thread, which the processor reads ahead in.
  blocks_per_task_ = std::max(blocks_per_task_, blocks() / 256);
}

Block Tiling::block(int64_t index) const {
  const int64_t column_block = index % column_blocks_,
                rest = index / column_blocks_;
  const int64_t row_block = rest % row_blocks_;
  const int64_t first_row = row_block * block_rows_,
                first_column = column_block * tile_columns_;
  return {rest / row_blocks_,
          first_row,
          std::min(block_rows_, rows_ - first_row),
          first_column,
          std::min(tile_columns_, columns_ - first_column),
          row_block,
          column_block};
}

}  // namespace sgraph::kernels
