#include "cc/kernels/fusion/reducer.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "cc/kernels/fusion/operation.h"
#include "cc/kernels/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

TEST(ReducerTest, ReducesRowsOfEachLength) {
  for (InstructionSet set : InstructionSets()) {
    const Reducer sum = FindReducer(Reduction::kSum, DType::kI32, set);
    const Reducer argmax =
        FindReducer(Reduction::kArgMaximum, DType::kI32, set);
    for (int64_t columns : {1, 3, 8, 17, 64, 65, 200, 5000}) {
      constexpr int64_t kRows = 19;
      TestArray<int32_t> x(DType::kI32, {kRows * columns + kGranule});
      x.Randomize(columns, -50, 50);
      std::vector<int32_t> sums(kRows + kGranule), maxima(sums);
      std::vector<int64_t> indices(kRows);
      sum.reduce_rows(x.values.data(), nullptr, kRows, columns, sums.data());
      argmax.reduce_rows(x.values.data(), nullptr, kRows, columns,
                         maxima.data());
      argmax.find_in_rows(x.values.data(), kRows, columns, maxima.data(), 7,
                          indices.data());
      for (int64_t i = 0; i < kRows; ++i) {
        const int32_t* row = &x.values[i * columns];
        EXPECT_EQ(sums[i], std::accumulate(row, row + columns, 0));
        EXPECT_EQ(indices[i], std::max_element(row, row + columns) - row + 7);
      }
    }
    EXPECT_EQ(FindReducer(Reduction::kSumOfProducts, DType::kI32, set).width,
              0);
  }
}

}  // namespace
}  // namespace sgraph::kernels
