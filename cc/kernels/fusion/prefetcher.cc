#include "cc/kernels/fusion/prefetcher.h"

#include <algorithm>

namespace sgraph::kernels {
namespace {

// Less is likely to be in the second-level cache already.
constexpr int64_t kLeastBytes = 1 << 20;

bool LoopsOverTheTile(const Instruction& instruction) {
  return instruction.reducer.reduce_rows ||
         (instruction.elementwise.run && !instruction.is_per_row);
}

}  // namespace

Prefetcher::Prefetcher(const FusionProgram& program)
    : shares_(program.instructions.size() + 1) {
  const auto& instructions = program.instructions;
  int64_t widths = 0;
  const auto add = [&](const void* data, int width) {
    arrays_.push_back({reinterpret_cast<uintptr_t>(data), width});
    widths += width;
  };
  for (const Instruction& next : instructions) {
    if (next.is_per_row) continue;
    if (next.operation == Operation::kLoad && next.view.is_contiguous())
      add(next.view.data(), next.width);
    if (next.operation == Operation::kStore)
      add(next.result->data, instructions[next.inputs[0]].width);
  }
  const int loops = std::ranges::count_if(instructions, LoopsOverTheTile);
  const int64_t positions = program.batch * program.rows * program.columns;
  // The processor reads ahead of a single loop by itself.
  if (loops < 2 || !widths || positions < kLeastBytes / widths) return;
  for (size_t i = 0, done = 0; i < instructions.size(); ++i) {
    done += LoopsOverTheTile(instructions[i]);
    shares_[i + 1] = (done << kShareBits) / loops;
  }
}

}  // namespace sgraph::kernels
