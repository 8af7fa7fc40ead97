#ifndef SGRAPH_CC_KERNELS_FUSION_VIEW_H_
#define SGRAPH_CC_KERNELS_FUSION_VIEW_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "cc/kernels/call.h"
#include "cc/kernels/fusion/operation.h"
#include "cc/kernels/fusion/repeat.h"
#include "cc/kernels/instruction_set.h"

namespace sgraph::kernels {

// An operand as a fusion reads it: broadcast, sliced or with its axes moved.
// Positions count its elements in row-major order.
class View {
 public:
  static constexpr size_t kMaxRank = 64;

  View() = default;
  // `axes` has a size and a stride for each axis. Throws Error unless the view
  // has `count` elements, which is at least 1, all within `array`.
  View(const Array& array, int64_t offset, std::span<const int64_t> axes,
       int64_t count, InstructionSet set);

  const std::byte* data() const { return data_; }
  int width() const { return width_; }
  // Whether it is one run of the array.
  bool is_contiguous() const { return rank() == 1 && stride(0) == 1; }
  // Positions that differ by this have the same element.
  int64_t period() const { return period_; }

  // The elements from `start`, with a granule of anything after them. They are
  // in the array if possible, and else in `buffer`.
  Source Read(int64_t start, int64_t count, bool may_be_uniform,
              std::byte* buffer) const;

 private:
  size_t rank() const { return axes_.size() / 2; }
  int64_t size(size_t axis) const { return axes_[2 * axis]; }
  int64_t stride(size_t axis) const { return axes_[2 * axis + 1]; }

  const std::byte* data_ = nullptr;
  int64_t available_ = 0;  // Elements from `data_` to the array's end.
  std::span<const int64_t> axes_;
  int64_t period_ = 1;
  int width_ = 0;
  Repeat repeat_ = nullptr;
};

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_FUSION_VIEW_H_
