#include "cc/kernels/sorting/stable_order.h"

#include <algorithm>
#include <numeric>
#include <random>
#include <tuple>
#include <utility>
#include <vector>

#include "cc/kernels/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

// The masks choose the bits that vary, and so which words tie.
void ExpectStable(int64_t rows, int64_t length, uint64_t first_mask,
                  bool is_descending) {
  TestArray<int64_t> first(DType::kI64, {rows, length});
  TestArray<uint8_t> second(DType::kU8, {rows, length});
  std::mt19937_64 random(length);
  for (int64_t& key : first.values) key = random() & first_mask;
  second.Randomize(1, 0, 4);
  std::vector<int64_t> expected(rows * length);
  for (int64_t start = 0; start < rows * length; start += length) {
    int64_t* const row = &expected[start];
    const int64_t* const a = &first.values[start];
    const uint8_t* const b = &second.values[start];
    std::iota(row, row + length, 0);
    std::stable_sort(row, row + length, [&](int64_t i, int64_t j) {
      if (is_descending) std::swap(i, j);
      return a[i] != a[j] ? a[i] < a[j] : b[i] < b[j];
    });
  }
  const Array keys[] = {first, second};
  for (InstructionSet set : InstructionSets()) {
    const StableOrder order(keys, is_descending, set);
    for (int threads : {1, 3}) {
      std::vector<int64_t> indices(rows * length);
      order.OfRows({0, rows, length}, indices.data(), TestWorkers(threads));
      ASSERT_TRUE(indices == expected) << length << " " << first_mask;
    }
  }
}

TEST(StableOrderTest, BreaksTiesByLowerBitsThenByLaterKeysThenByIndex) {
  for (auto [rows, length] :
       {std::pair{4, 1}, {30, 7}, {2, 1025}, {1, 35000}}) {
    for (uint64_t mask : {0ull, 0xFFull, 0xC000000000000007ull, ~0ull})
      ExpectStable(rows, length, mask, /*is_descending=*/mask % 3 == 0);
  }
}

TEST(StableOrderTest, SortsASubsetOfOneRow) {
  TestArray<float> x(DType::kF32, {2, 5});
  x.values = {0, 0, 0, 0, 0, 3, 9, 7, 3, 1};
  const Array keys[] = {x};
  std::vector<int64_t> indices = {4, 3, 0, 2};
  StableOrder(keys, /*is_descending=*/true, BestInstructionSet())
      .OfSubset(1, indices);
  EXPECT_EQ(indices, (std::vector<int64_t>{2, 0, 3, 4}));
}

TEST(StableOrderTest, TakesMoreKeysThanARecursionCould) {
  TestArray<int32_t> equal(DType::kI32, {2}), last(DType::kI32, {2});
  last.values = {1, 0};
  std::vector<Array> keys(200000, equal);
  keys.push_back(last);
  std::vector<int64_t> indices(2);
  StableOrder(keys, false, BestInstructionSet())
      .OfRows({0, 1, 2}, indices.data(), {});
  EXPECT_EQ(indices, (std::vector<int64_t>{1, 0}));
}

}  // namespace
}  // namespace sgraph::kernels
