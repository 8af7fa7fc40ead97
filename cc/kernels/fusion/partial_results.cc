#include "cc/kernels/fusion/partial_results.h"

#include <algorithm>
#include <cstring>

#include "cc/pjrt_shim/base/tensor_type.h"

namespace sgraph::kernels {

void FoldRows(const Reducer& reducer, std::byte* totals, int64_t* indices,
              int64_t rows, int64_t count) {
  for (; rows > 1; rows -= rows / 2) {
    const int64_t moved = rows / 2 * count, from = rows * count - moved;
    const std::byte* terms = totals + from * reducer.width;
    if (indices) {
      reducer.accumulate_indexed(totals, indices, terms, indices + from, moved);
    } else {
      reducer.accumulate(totals, terms, moved);
    }
  }
}

PartialResults::PartialResults(const Reducer& reducer, const Array& result,
                               int64_t parts)
    : reducer_(&reducer),
      result_(&result),
      parts_(parts),
      size_(result.size()) {
  if (parts == 1) return;
  totals_ = Scratch<std::byte>(parts * size_ * reducer.width);
  if (reducer.find_in_rows) indices_ = Scratch<int64_t>(parts * size_);
}

void PartialResults::Add(int64_t part, int64_t start, int64_t count,
                         const std::byte* totals,
                         const int64_t* indices) const {
  if (parts_ == 1) return Write(start, count, totals, indices);
  const int64_t at = part * size_ + start;
  std::memcpy(&totals_[at * reducer_->width], totals, count * reducer_->width);
  if (indices) std::copy_n(indices, count, &indices_[at]);
}

void PartialResults::Finish() const {
  if (parts_ == 1) return;
  FoldRows(*reducer_, totals_.data(), indices_.data(), parts_, size_);
  Write(0, size_, totals_.data(), indices_.data());
}

void PartialResults::Write(int64_t start, int64_t count,
                           const std::byte* totals,
                           const int64_t* indices) const {
  if (!indices) {
    std::memcpy(result_->as<std::byte>() + start * reducer_->width, totals,
                count * reducer_->width);
  } else if (ElementSize(result_->dtype) == 4) {
    std::copy_n(indices, count, result_->as<int32_t>() + start);
  } else {
    std::copy_n(indices, count, result_->as<int64_t>() + start);
  }
}

}  // namespace sgraph::kernels
