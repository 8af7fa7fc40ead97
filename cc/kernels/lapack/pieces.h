#ifndef SGRAPH_CC_KERNELS_LAPACK_PIECES_H_
#define SGRAPH_CC_KERNELS_LAPACK_PIECES_H_

#include <algorithm>
#include <cstdint>

#include "cc/kernels/workers.h"

namespace sgraph::kernels::lapack {

// Work is counted in multiply-adds of a float32 matrix product. Less than this,
// some 20 microseconds, is not worth handing to another thread.
inline constexpr double kLeastWork = 1e6;

// Starts each `task(index)` in order, on one thread if all are little `work`.
void ForEach(const Workers& workers, int64_t count, double work,
             const auto& task) {
  if (work >= 2 * kLeastWork) {
    workers.ForEachInOrder(count, [&](int64_t index, int) { task(index); });
  } else {
    for (int64_t index = 0; index < count; ++index) task(index);
  }
}

// Cuts `length` rows or columns into pieces for the workers. Rounding depends
// on the cuts, so they depend on the sizes alone, and never on the threads.
class Pieces {
 public:
  // Each piece repeats some work, such as packing a factor. That pays for one
  // cut, but for no others that leave less than `good_width`.
  Pieces(int64_t length, double work, int64_t good_width) : length_(length) {
    int64_t count = 1;
    while (count < kMost && work / (2 * count) >= kLeastWork &&
           length / (2 * count) >= (count == 1 ? kGrain : good_width))
      count *= 2;
    width_ = RoundUp(std::max<int64_t>(CeilDiv(length, count), 1), kGrain);
  }

  int64_t count() const { return CeilDiv(length_, width_); }
  int64_t start(int64_t index) const { return index * width_; }
  int64_t width(int64_t index) const {
    return std::min(width_, length_ - start(index));
  }

  // Calls `task(start, width)` for each.
  void ForEach(const Workers& workers, const auto& task) const {
    workers.ForEach(count(), [&](int64_t i, int) { task(start(i), width(i)); });
  }

 private:
  static constexpr int64_t kMost = 64;
  static constexpr int64_t kGrain = 8;
  int64_t length_, width_;
};

}  // namespace sgraph::kernels::lapack

#endif  // SGRAPH_CC_KERNELS_LAPACK_PIECES_H_
