#include "cc/kernels/fusion/program.h"

#include "cc/kernels/fusion/operation.h"
#include "cc/kernels/fusion/reducer.h"
#include "cc/kernels/fusion/test_programs.h"
#include "cc/kernels/test_support.h"
#include "cc/pjrt_shim/base/error.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

using enum Operation;

TEST(ProgramTest, RefusesWhatDoesNotFitItsArrays) {
  TestArray<float> x(DType::kF32, {4, 6}), sums(DType::kF32, {4});
  TestProgram good = {{1, 4, 6}};
  good.Add(kStoreRowReduction, good.Load(0, {24, 1}), Reduction::kSum);
  EXPECT_EQ(FusionProgram(good.AsCall({x}, {sums})).instructions.size(), 2u);
  EXPECT_THROW(FusionProgram(good.AsCall({sums}, {sums})), Error);
  EXPECT_THROW(FusionProgram(good.AsCall({x}, {x})), Error);
  EXPECT_THROW(FusionProgram(good.AsCall({x}, {sums, sums})), Error);
  for (Operation operation : {kSpread, kStore, kConvert, Operation{200}}) {
    TestProgram bad = good;
    bad.Add(operation, 0);
    EXPECT_THROW(FusionProgram(bad.AsCall({x}, {sums})), Error);
  }
}

}  // namespace
}  // namespace sgraph::kernels
