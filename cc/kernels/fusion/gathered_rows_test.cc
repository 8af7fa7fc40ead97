#include "cc/kernels/fusion/gathered_rows.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "cc/kernels/test_support.h"
#include "cc/pjrt_shim/base/error.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

TEST(GatheredRowsTest, ReadsAnyRangeAndClampsTheIndices) {
  TestArray<int32_t> table(DType::kI32, {4, 3}), indices(DType::kI32, {7});
  std::iota(table.values.begin(), table.values.end(), 0);
  indices.values = {2, INT32_MIN, 3, 3, INT32_MAX, 1, 0};
  const GatheredRows rows(table, indices, 21);
  for (int start = 0; start < 21; ++start) {
    for (int count = 1; start + count <= 21; ++count) {
      std::vector<int32_t> read(count);
      rows.Read(start, count, reinterpret_cast<std::byte*>(read.data()));
      for (int i = 0, at = start; i < count; ++i, ++at)
        ASSERT_EQ(read[i],
                  std::clamp(indices.values[at / 3], 0, 3) * 3 + at % 3);
    }
  }
}

TEST(GatheredRowsTest, RefusesOtherSizesAndDtypes) {
  TestArray<int32_t> table(DType::kI32, {4, 3}), empty(DType::kI32, {0, 3}),
      indices(DType::kI32, {2});
  TestArray<float> floats(DType::kF32, {2});
  EXPECT_THROW(GatheredRows(table, indices, 7), Error);
  EXPECT_THROW(GatheredRows(table, indices, 9), Error);
  EXPECT_THROW(GatheredRows(empty, indices, 6), Error);
  EXPECT_THROW(GatheredRows(table, floats, 6), Error);
}

}  // namespace
}  // namespace sgraph::kernels
