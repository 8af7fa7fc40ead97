#include "cc/kernels/layout/tiles.h"

#include <cstring>
#include <vector>

#include "cc/kernels/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

// `gap` elements lie between rows, and `offset` bytes before the first.
void ExpectTransposed(int64_t rows, int64_t columns, int64_t bytes, int64_t gap,
                      int64_t offset) {
  const int64_t from_stride = (columns + gap) * bytes,
                to_stride = (rows + gap) * bytes;
  std::vector<std::byte> from(offset + rows * from_stride - gap * bytes);
  std::vector<std::byte> expected(offset + columns * to_stride - gap * bytes);
  for (size_t i = 0; i < from.size(); ++i) from[i] = std::byte(1 + i % 251);
  for (int64_t r = 0; r < rows; ++r) {
    for (int64_t c = 0; c < columns; ++c) {
      std::memcpy(&expected[offset + c * to_stride + r * bytes],
                  &from[offset + r * from_stride + c * bytes], bytes);
    }
  }
  for (InstructionSet set : InstructionSets()) {
    std::vector<std::byte> to(expected.size());
    TileTransposerFor(bytes, set)({&from[offset], &to[offset], rows, columns,
                                   from_stride, to_stride, bytes});
    ASSERT_TRUE(to == expected) << rows << " " << columns << " " << bytes;
  }
}

TEST(TilesTest, TransposesAnySidesAndElementsAndTouchesNothingElse) {
  for (int64_t bytes : {1, 2, 3, 4, 6, 8, 12, 16, 31, 32, 70}) {
    for (int64_t rows : {1, 2, 3, 4, 5, 8, 17, 37, 83}) {
      for (int64_t columns : {1, 2, 3, 4, 7, 16, 35, 81}) {
        ExpectTransposed(rows, columns, bytes, 0, 0);
        ExpectTransposed(rows, columns, bytes, 0, 1);
        ExpectTransposed(rows, columns, bytes, 3, 0);
      }
    }
  }
}

TEST(TilesTest, AddsRowsWithSigns) {
  const std::vector<float> ones(37, 1), threes(37, 3);
  for (InstructionSet set : InstructionSets()) {
    std::vector<float> sums(37);
    RowAdderFor(sizeof(float), set)(
        reinterpret_cast<const std::byte*>(ones.data()), 1,
        reinterpret_cast<const std::byte*>(threes.data()), -1, 37,
        reinterpret_cast<std::byte*>(sums.data()));
    EXPECT_EQ(sums, std::vector<float>(37, -2));
  }
}

}  // namespace
}  // namespace sgraph::kernels
