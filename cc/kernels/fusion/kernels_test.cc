#include "cc/kernels/fusion/kernels.h"

#include "cc/kernels/fusion/operation.h"
#include "cc/kernels/fusion/reducer.h"
#include "cc/kernels/fusion/test_programs.h"
#include "cc/kernels/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

TEST(FusionKernelsTest, SumsMoreThan2To31Positions) {
  constexpr int64_t kRows = 1 << 19, kColumns = 4097;
  TestArray<float> x(DType::kF32, {kColumns + 32}), sums(DType::kF32, {kRows});
  x.values.assign(x.values.size(), 1);
  TestProgram program = {{1, kRows, kColumns}};
  program.Add(Operation::kStoreRowReduction,
              program.Load(0, {kRows, 0, kColumns, 1}), Reduction::kSum);
  ASSERT_EQ(FusionKernels()[0].name, "sgraph.fusion");
  FusionKernels()[0].run(program.AsCall({x}, {sums}));
  EXPECT_EQ(sums.values, std::vector<float>(kRows, kColumns));
}

}  // namespace
}  // namespace sgraph::kernels
