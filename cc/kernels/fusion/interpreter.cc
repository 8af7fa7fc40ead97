#include "cc/kernels/fusion/interpreter.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>

#include "cc/kernels/fusion/partial_results.h"
#include "cc/kernels/fusion/prefetcher.h"
#include "cc/kernels/fusion/program.h"
#include "cc/kernels/fusion/tiling.h"
#include "cc/kernels/scratch.h"
#include "cc/kernels/workers.h"

namespace sgraph::kernels {
namespace {

// A run of positions, or of rows.
struct Range {
  int64_t start, count;
};

struct Tile {
  const Block& block;
  int round;  // Its place in the block.
  Range rows, positions;
};

// One thread's state.
class Interpreter {
 public:
  Interpreter(const FusionProgram& program, const Tiling& tiling,
              const std::vector<PartialResults>& partials)
      : program_(program),
        tiling_(tiling),
        partials_(partials),
        prefetcher_(program),
        workspace_(tiling.workspace_bytes()),
        values_(program.instructions.size()) {
    for (size_t i = 0; i < values_.size(); ++i) {
      const Instruction& next = program.instructions[i];
      values_[i].buffer = workspace_.data() + tiling.offset(i);
      if (next.operation != Operation::kConstant) continue;
      const int64_t count =
          tiling.tile_rows() * (next.is_per_row ? 1 : tiling.tile_columns());
      // Its bits are the low bytes, which come first.
      std::memcpy(values_[i].buffer, &next.bits, next.width);
      next.repeat(values_[i].buffer, 1, 0,
                  next.may_be_uniform ? kGranule : count, values_[i].buffer);
      values_[i].source = {values_[i].buffer, next.may_be_uniform};
    }
  }

  void Run(const Block& block) {
    int round = 0;
    for (int64_t done = 0; done < block.rows; done += tiling_.tile_rows()) {
      const Range rows = {block.matrix * program_.rows + block.first_row + done,
                          std::min(tiling_.tile_rows(), block.rows - done)};
      const Range positions = {
          rows.start * program_.columns + block.first_column,
          rows.count * block.columns};
      const Tile tile = {block, round++, rows, positions};
      // A block of several tiles goes down its columns.
      const int64_t next =
          positions.start + (block.rows > rows.count
                                 ? rows.count * program_.columns
                                 : positions.count);
      for (size_t i = 0; i < values_.size(); ++i) {
        prefetcher_.Fetch(i, next, positions.count);
        Execute(i, tile);
      }
    }
    for (size_t i = 0; i < values_.size(); ++i) {
      if (program_.instructions[i].operation ==
          Operation::kStoreColumnReduction)
        FinishColumns(i, block);
    }
  }

 private:
  struct Value {
    Source source;
    std::byte* buffer;
    Range loaded = {-1, 0};  // With its start within the view's period.
  };

  void Execute(size_t i, const Tile& tile) {
    const Instruction& next = program_.instructions[i];
    Value& value = values_[i];
    const Range range = next.is_per_row ? tile.rows : tile.positions;
    if (next.elementwise.run) return Apply(next, value, range);
    if (next.operation == Operation::kConstant) return;
    if (next.operation == Operation::kLoad) return Load(next, value, range);
    if (next.operation == Operation::kGather) {
      value.source = {value.buffer};
      return next.gathered.Read(range.start, range.count, value.buffer);
    }
    const std::byte* input = values_[next.inputs[0]].source.data;
    switch (next.operation) {
      case Operation::kSpread:
        value.source = {value.buffer,
                        next.may_be_uniform && tile.rows.count == 1};
        return next.repeat(
            input, tile.rows.count, 1,
            value.source.is_uniform ? kGranule : tile.block.columns,
            value.buffer);
      case Operation::kReduceRows:
        value.source = {value.buffer};
        return next.reducer.reduce_rows(input, Factors(i), tile.rows.count,
                                        tile.block.columns, value.buffer);
      case Operation::kStoreRowReduction:
        return ReduceRows(i, input, tile);
      case Operation::kStoreColumnReduction:
        return ReduceColumns(i, input, tile);
      default:
        const int width = program_.instructions[next.inputs[0]].width;
        std::byte* place = next.result->as<std::byte>() + range.start * width;
        if (place != input) std::memcpy(place, input, range.count * width);
    }
  }

  void Apply(const Instruction& next, Value& value, Range range) {
    Source operands[3];
    for (int i = 0; i < 3 && next.inputs[i] >= 0; ++i)
      operands[i] = values_[next.inputs[i]].source;
    // Not at the result's end, since a reduction reads a granule further.
    const int64_t rows = program_.batch * program_.rows;
    if (!next.result || range.start + range.count + kGranule >
                            rows * (next.is_per_row ? 1 : program_.columns)) {
      next.elementwise.run(operands, value.buffer, range.count);
      value.source = {value.buffer};
      return;
    }
    std::byte* place = next.result->as<std::byte>() + range.start * next.width;
    value.source = {place};
    const int64_t rest = range.count % kGranule, whole = range.count - rest;
    if (whole) next.elementwise.run(operands, place, whole);
    if (!rest) return;
    // A loop writes whole granules, and what follows is another tile's.
    for (int i = 0; i < 3; ++i) {
      if (!operands[i].is_uniform)
        operands[i].data += whole * next.elementwise.operand_widths[i];
    }
    std::byte* last = value.buffer + whole * next.width;
    next.elementwise.run(operands, last, rest);
    std::memcpy(place + whole * next.width, last, rest * next.width);
  }

  void Load(const Instruction& next, Value& value, Range range) {
    if (!next.view.is_contiguous()) {
      range.start %= next.view.period();
      if (range.start == value.loaded.start &&
          range.count <= value.loaded.count)
        return;
      value.loaded = range;
    }
    value.source = next.view.Read(range.start, range.count, next.may_be_uniform,
                                  value.buffer);
  }

  const std::byte* Factors(size_t i) const {
    const int input = program_.instructions[i].inputs[1];
    return input < 0 ? nullptr : values_[input].source.data;
  }

  std::byte* Rounds(size_t i) const {
    return values_[i].buffer + tiling_.part_bytes();
  }

  // Null unless the instruction is an argmax.
  int64_t* Indices(size_t i) const {
    if (!program_.instructions[i].reducer.find_in_rows) return nullptr;
    return reinterpret_cast<int64_t*>(Rounds(i) + tiling_.part_bytes());
  }

  void ReduceRows(size_t i, const std::byte* input, const Tile& tile) {
    const Reducer& reducer = program_.instructions[i].reducer;
    const Block& block = tile.block;
    std::byte* totals = values_[i].buffer;
    reducer.reduce_rows(input, Factors(i), tile.rows.count, block.columns,
                        totals);
    if (Indices(i))
      reducer.find_in_rows(input, tile.rows.count, block.columns, totals,
                           block.first_column, Indices(i));
    partials_[i].Add(block.column_block, tile.rows.start, tile.rows.count,
                     totals, Indices(i));
  }

  // Keeps a total for each position of a tile, so that short rows fill vectors.
  void ReduceColumns(size_t i, const std::byte* input, const Tile& tile) {
    const Reducer& reducer = program_.instructions[i].reducer;
    const int64_t count = tile.positions.count;
    std::byte* totals = values_[i].buffer;
    if (tile.round == 0) {
      std::memcpy(totals, input, count * reducer.width);
      if (Indices(i)) std::memset(Rounds(i), 0, count * reducer.width);
    } else if (Indices(i)) {
      reducer.accumulate_rounds(totals, Rounds(i), input, count, tile.round);
    } else {
      reducer.accumulate(totals, input, count);
    }
  }

  void FinishColumns(size_t i, const Block& block) {
    const Reducer& reducer = program_.instructions[i].reducer;
    const int64_t rows = std::min(tiling_.tile_rows(), block.rows);
    int64_t* indices = Indices(i);
    for (int64_t row = 0, at = 0; indices && row < rows; ++row) {
      for (int64_t column = 0; column < block.columns; ++column, ++at) {
        int32_t round;  // The low bytes, at either width.
        std::memcpy(&round, Rounds(i) + at * reducer.width, sizeof round);
        indices[at] = block.first_row + round * tiling_.tile_rows() + row;
      }
    }
    FoldRows(reducer, values_[i].buffer, indices, rows, block.columns);
    partials_[i].Add(block.row_block,
                     block.matrix * program_.columns + block.first_column,
                     block.columns, values_[i].buffer, indices);
  }

  const FusionProgram& program_;
  const Tiling& tiling_;
  const std::vector<PartialResults>& partials_;
  const Prefetcher prefetcher_;
  Scratch<std::byte> workspace_;
  std::vector<Value> values_;
};

}  // namespace

void RunFusion(const Call& call) {
  const FusionProgram program(call);
  const Tiling tiling(program);
  std::vector<PartialResults> partials(program.instructions.size());
  for (size_t i = 0; i < partials.size(); ++i) {
    const Instruction& next = program.instructions[i];
    if (next.operation == Operation::kStoreRowReduction)
      partials[i] =
          PartialResults(next.reducer, *next.result, tiling.column_blocks());
    if (next.operation == Operation::kStoreColumnReduction)
      partials[i] =
          PartialResults(next.reducer, *next.result, tiling.row_blocks());
  }
  const int64_t step = tiling.blocks_per_task(),
                tasks = CeilDiv(tiling.blocks(), step);
  std::vector<std::optional<Interpreter>> interpreters(
      std::min<int64_t>(tasks, call.workers.threads()));
  call.workers.ForEach(tasks, [&](int64_t task, int worker) {
    auto& interpreter = interpreters[worker];
    if (!interpreter) interpreter.emplace(program, tiling, partials);
    for (int64_t i = task * step;
         i < std::min(tiling.blocks(), (task + 1) * step); ++i)
      interpreter->Run(tiling.block(i));
  });
  for (const PartialResults& partial : partials) partial.Finish();
}

}  // namespace sgraph::kernels
