#ifndef SGRAPH_CC_KERNELS_FUSION_PREFETCHER_H_
#define SGRAPH_CC_KERNELS_FUSION_PREFETCHER_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "cc/kernels/fusion/program.h"
#include "cc/kernels/workers.h"

namespace sgraph::kernels {

// Fetches the next tile's operands and results, a share before each instruction
// of this one. Otherwise loads would wait for memory while nothing is computed,
// and memory would be idle for the rest of the tile.
class Prefetcher {
 public:
  explicit Prefetcher(const FusionProgram& program);

  // The next tile has `count` positions from `start`. It may be past the end.
  void Fetch(size_t instruction, int64_t start, int64_t count) const {
    ForEachLine(instruction, start, count, [](uintptr_t line) {
      __builtin_prefetch(reinterpret_cast<void*>(line), 0, /*second level*/ 2);
    });
  }

  void ForEachLine(size_t instruction, int64_t start, int64_t count,
                   const auto& visit) const {
    const int before = shares_[instruction], after = shares_[instruction + 1];
    if (before == after) return;
    const int64_t first = start + (count * before >> kShareBits),
                  end = start + (count * after >> kShareBits);
    for (const auto [address, width] : arrays_) {
      for (uintptr_t line = RoundUp(address + first * width, kCacheLine);
           line < address + end * width; line += kCacheLine)
        visit(line);
    }
  }

 private:
  static constexpr int kCacheLine = 64, kShareBits = 10;

  struct Stream {
    uintptr_t address;
    int width;
  };

  std::vector<Stream> arrays_;
  // How much is fetched before each instruction, and after the last.
  std::vector<int> shares_;
};

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_FUSION_PREFETCHER_H_
