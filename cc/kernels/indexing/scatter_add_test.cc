#include "cc/kernels/indexing/scatter_add.h"

#include <vector>

#include "cc/kernels/test_support.h"
#include "cc/pjrt_shim/base/error.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

TEST(ScatterAddTest, MatchesALoopWithAnyThreads) {
  for (int64_t rows : {1, 50, 3000}) {
    for (int64_t width : {1, 33}) {
      TestArray<float> table(DType::kF32, {rows, width}),
          updates(DType::kF32, {8000, width});
      TestArray<int32_t> indices(DType::kI32, {8000});
      table.Randomize(0), updates.Randomize(1, 0, 1),
          indices.Randomize(2, -3, rows + 3);
      for (int i = 0; i < 8000; i += 3) indices.values[i] = 0;
      std::vector<double> expected(table.values.begin(), table.values.end());
      for (int64_t i = 0; i < 8000 * width; ++i) {
        const int32_t row = indices.values[i / width];
        if (row >= 0 && row < rows)
          expected[row * width + i % width] += updates.values[i];
      }
      TestArray<float> result = table;
      ScatterAdd({{table, updates, indices}, {result}});
      ScatterAdd({.operands = {table, updates, indices},
                  .results = {table},
                  .workers = TestWorkers(3)});
      EXPECT_EQ(table.values, result.values);
      for (size_t i = 0; i < expected.size(); ++i)
        ASSERT_NEAR(result.values[i], expected[i], 2e-7 * (expected[i] + 9));
      EXPECT_THROW(ScatterAdd({{table, table, indices}, {result}}), Error);
    }
  }
}

}  // namespace
}  // namespace sgraph::kernels
