#ifndef SGRAPH_CC_KERNELS_FUSION_GATHERED_ROWS_H_
#define SGRAPH_CC_KERNELS_FUSION_GATHERED_ROWS_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "cc/kernels/call.h"

namespace sgraph::kernels {

// `table[indices]` as a fusion reads it. An index out of range is clamped.
class GatheredRows {
 public:
  GatheredRows() = default;
  // Throws Error unless the rows have `count` elements in all, at least 1.
  GatheredRows(const Array& table, const Array& indices, int64_t count);

  int width() const { return width_; }

  // Copies the elements from `start`.
  void Read(int64_t start, int64_t count, std::byte* buffer) const;

 private:
  const std::byte* Row(int64_t position) const;

  const std::byte* table_ = nullptr;
  std::span<const int32_t> indices_;
  int64_t rows_ = 0, row_bytes_ = 0;
  int width_ = 0;
};

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_FUSION_GATHERED_ROWS_H_
