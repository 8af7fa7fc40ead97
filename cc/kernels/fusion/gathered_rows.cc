#include "cc/kernels/fusion/gathered_rows.h"

#include <algorithm>
#include <cstring>

#include "cc/pjrt_shim/base/tensor_type.h"

namespace sgraph::kernels {
namespace {

// The processor cannot guess the next rows. It does follow a long one.
constexpr int64_t kRowsAhead = 4, kPrefetchedBytes = 512, kCacheLine = 64;

}  // namespace

GatheredRows::GatheredRows(const Array& table, const Array& indices,
                           int64_t count)
    : width_(ElementSize(table.dtype)) {
  Expect(table.rank() > 0 && table.size() > 0 && width_ <= 8 &&
             indices.dtype == DType::kI32,
         "a table of elements of at most 8 bytes, and i32 indices");
  const int64_t length = table.size() / table.shape[0];
  Expect(count % length == 0 && count / length == indices.size(),
         "gathered rows with the fusion's size");
  table_ = table.as<std::byte>();
  indices_ = std::span(indices.as<int32_t>(), indices.size());
  rows_ = table.shape[0];
  row_bytes_ = length * width_;
}

const std::byte* GatheredRows::Row(int64_t position) const {
  return table_ +
         std::clamp<int64_t>(indices_[position], 0, rows_ - 1) * row_bytes_;
}

void GatheredRows::Read(int64_t start, int64_t count, std::byte* buffer) const {
  int64_t position = start * width_ / row_bytes_,
          skipped = start * width_ % row_bytes_;
  for (int64_t left = count * width_; left > 0; ++position, skipped = 0) {
    if (position + kRowsAhead < std::ssize(indices_)) {
      const std::byte* later = Row(position + kRowsAhead);
      for (int64_t at = 0; at < std::min(row_bytes_, kPrefetchedBytes);
           at += kCacheLine)
        __builtin_prefetch(later + at);
    }
    const int64_t bytes = std::min(left, row_bytes_ - skipped);
    std::memcpy(buffer, Row(position) + skipped, bytes);
    buffer += bytes;
    left -= bytes;
  }
}

}  // namespace sgraph::kernels
