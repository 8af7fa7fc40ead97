#include "cc/kernels/sorting/integer_sort.h"

#include <algorithm>
#include <random>
#include <utility>
#include <vector>

#include "cc/kernels/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

template <typename Key>
void ExpectSorted(int64_t rows, int64_t length, uint64_t mask) {
  std::mt19937_64 random(length);
  std::vector<Key> keys(rows * length);
  for (Key& key : keys) key = static_cast<Key>(random() & mask);
  std::vector<Key> expected = keys;
  for (Key* row = expected.data(); row < expected.data() + keys.size();
       row += length)
    std::sort(row, row + length);
  for (InstructionSet set : InstructionSets()) {
    for (int threads : {1, 3}) {
      std::vector<Key> sorted = keys;
      SortIntegers(sorted.data(), rows, length, set, TestWorkers(threads));
      ASSERT_TRUE(sorted == expected) << length << " " << mask;
    }
  }
}

TEST(IntegerSortTest, SortsRowsOfAnyLengthWithAnyNumberOfTies) {
  for (auto [rows, length] :
       {std::pair{0, 5}, {3, 1}, {9, 7}, {3, 257}, {1, 70001}}) {
    for (uint64_t mask : {0ull, 1ull, ~0ull}) {
      ExpectSorted<int32_t>(rows, length, mask);
      ExpectSorted<int64_t>(rows, length, mask);
    }
  }
}

}  // namespace
}  // namespace sgraph::kernels
