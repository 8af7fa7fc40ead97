#ifndef SGRAPH_CC_KERNELS_SORTING_ROWS_H_
#define SGRAPH_CC_KERNELS_SORTING_ROWS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "cc/kernels/call.h"
#include "cc/kernels/workers.h"

namespace sgraph::kernels {

// Adjacent rows along an array's last axis.
struct Rows {
  int64_t first;
  int64_t count;
  int64_t length;

  int64_t start() const { return first * length; }
  int64_t size() const { return count * length; }
};

// Of an array that has an axis and an element.
inline Rows AllRows(const Array& x) {
  return {0, x.size() / x.shape.back(), x.shape.back()};
}

inline std::byte* ElementAt(const Array& x, int64_t index) {
  return x.as<std::byte>() + index * ElementSize(x.dtype);
}

// The elements of one task of a pass over a long row.
constexpr int64_t kChunk = 1 << 14;

// Calls `task(begin, end)` for the chunks of `size` elements.
template <typename Task>
void ForEachChunk(const Workers& workers, int64_t size, const Task& task) {
  workers.ForEach(CeilDiv(size, kChunk), [&](int64_t chunk, int) {
    task(chunk * kChunk, std::min(size, (chunk + 1) * kChunk));
  });
}

// Calls `task(block, workers)` for blocks of rows that stay in the cache. A few
// long rows come one at a time with all the workers, and other blocks with one.
template <typename Task>
void ForEachBlock(const Workers& workers, Rows all, const Task& task) {
  constexpr int64_t kBlock = 2048;
  const Workers alone;
  const int threads = workers.threads();
  const bool is_uneven = all.count < 2 * threads && all.count % threads != 0;
  const bool shares_rows = is_uneven && all.length >= 2 * kChunk;
  const bool shares_blocks = !shares_rows && all.size() >= kChunk;
  const int64_t height = std::max<int64_t>(kBlock / all.length, 1);
  (shares_blocks ? workers : alone)
      .ForEach(CeilDiv(all.count, height), [&](int64_t block, int) {
        const int64_t first = block * height;
        task(Rows{first, std::min(height, all.count - first), all.length},
             shares_rows ? workers : alone);
      });
}

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_SORTING_ROWS_H_
