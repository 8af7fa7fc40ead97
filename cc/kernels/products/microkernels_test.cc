#include "cc/kernels/products/microkernels.h"

#include <vector>

#include "cc/kernels/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

using enum DType;

// Rows of the numbers 1, 2 and so on, times ones, added to sevens.
template <typename T>
void CheckStaysInItsTile(DType dtype, InstructionSet set, bool uses_dots) {
  const Microkernels& kernels = *FindMicrokernels(dtype, set);
  constexpr int64_t kDepth = 19, kWidth = 128, kBytes = sizeof(T);
  std::vector<T> left, right(kDepth * kWidth, 1);
  for (int i = 0; i < kStripRows; ++i) left.resize(left.size() + kDepth, i + 1);
  for (int rows = 1; rows <= (uses_dots ? kDotRows : kStripRows); ++rows) {
    for (int64_t columns = 1; columns < 100; ++columns) {
      std::vector<T> result(kStripRows * kWidth, 7), expected = result;
      Strip strip = {
          .left = reinterpret_cast<std::byte*>(left.data()),
          .left_row = kDepth * kBytes,
          .left_depth = kBytes,
          .right = reinterpret_cast<std::byte*>(right.data()),
          .right_column = (uses_dots ? kDepth : kernels.panel_columns) * kBytes,
          .right_depth = (uses_dots ? 1 : kWidth) * kBytes,
          .result = reinterpret_cast<std::byte*>(result.data()),
          .result_row = kWidth * kBytes,
          .result_column = kBytes,
          .columns = columns,
          .depth = kDepth,
          .accumulates = true,
          .prefetch = {reinterpret_cast<std::byte*>(left.data()), 0, 0, 0}};
      (uses_dots ? kernels.dots : kernels.outer)[rows - 1](strip);
      for (int64_t i = 0; i < rows * columns; ++i)
        expected[i / columns * kWidth + i % columns] +=
            (i / columns + 1) * kDepth;
      ASSERT_EQ(result, expected) << rows << " by " << columns;
    }
  }
}

TEST(MicrokernelsTest, WriteTheirOwnRowsAndColumnsOnly) {
  for (InstructionSet set : InstructionSets()) {
    for (bool uses_dots : {false, true}) {
      CheckStaysInItsTile<float>(kF32, set, uses_dots);
      CheckStaysInItsTile<double>(kF64, set, uses_dots);
    }
    EXPECT_EQ(FindMicrokernels(kI32, set), nullptr);
  }
}

TEST(MicrokernelsTest, PrefetchingGoesOnToTheNextRun) {
  const std::byte memory[64] = {};
  Prefetch prefetch = {memory, 8, 32, 2};
  for (int offset : {0, 4, 32, 36})
    EXPECT_EQ(prefetch.Take(2), memory + offset);
}

}  // namespace
}  // namespace sgraph::kernels
