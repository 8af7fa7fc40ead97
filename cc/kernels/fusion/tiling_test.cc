#include "cc/kernels/fusion/tiling.h"

#include <vector>

#include "cc/kernels/fusion/operation.h"
#include "cc/kernels/fusion/reducer.h"
#include "cc/kernels/fusion/test_programs.h"
#include "cc/kernels/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

TEST(TilingTest, BlocksCoverEachPositionOnce) {
  for (std::vector<int64_t> shape :
       {std::vector<int64_t>{1, 1, 100'003}, {3, 5000, 7}, {2, 40, 9001}}) {
    TestArray<float> x(DType::kF32, shape),
        sums(DType::kF32, {shape[0], shape[2]});
    TestProgram program = {shape};
    program.Add(Operation::kStoreColumnReduction,
                program.Load(0, {std::ssize(x.values), 1}), Reduction::kSum);
    const Call call = program.AsCall({x}, {sums});
    const Tiling tiling((FusionProgram(call)));
    for (int64_t i = 0; i < tiling.blocks(); ++i) {
      const Block block = tiling.block(i);
      for (int64_t row = block.first_row; row < block.first_row + block.rows;
           ++row) {
        for (int64_t column = 0; column < block.columns; ++column)
          ++x.values[(block.matrix * shape[1] + row) * shape[2] +
                     block.first_column + column];
      }
    }
    EXPECT_EQ(x.values, std::vector<float>(x.values.size(), 1));
    EXPECT_LT(tiling.workspace_bytes(), 256u << 10);
  }
}

}  // namespace
}  // namespace sgraph::kernels
