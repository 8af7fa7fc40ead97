// tests/sgraph_run_test.py runs what the old writer really wrote.

#include "cc/pjrt_shim/formats/version_1_module.h"

#include "cc/pjrt_shim/testing/sample_artifacts.h"
#include "cc/pjrt_shim/testing/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::testing {
namespace {

using Floats = std::vector<float>;

TEST(MendVersion1Module, KeepsEachOperationsMeaning) {
  const Device device = CpuClient().devices()[0];
  const Program program{MendVersion1Module(kVersion1Faults),
                        {{"x", TensorType(DType::kF32, {4})}}};
  EXPECT_EQ(program.stablehlo.find("[-2"), std::string::npos);
  EXPECT_EQ(program.stablehlo.find("dot_general"), std::string::npos);
  const Buffer x = Upload(device, {1, 2, 3, 4});
  const auto results = Executable(device, program).Execute({&x, 1});
  const Floats expected[] = {
      {0, 1, 2, 3}, {3, 4}, {2, 30, 3, 40, 4}, {60000}, Floats(4, 60000)};
  for (size_t i = 0; i < std::size(expected); ++i)
    EXPECT_EQ(Download(results.at(i)), expected[i]);
}

TEST(MendVersion1Module, KeepsASortOfConstantsFromAborting) {
  const std::string text = R"mlir(
  func.func public @main() -> (tensor<2xf32>, tensor<2xf32>) {
    %0 = stablehlo.constant dense<[2.0, 1.0]> : tensor<2xf32>
    %1 = stablehlo.bitcast_convert %0 : (tensor<2xf32>) -> tensor<2xf32>
    %7, %8 = "stablehlo.sort"(%1, %1) ({
    ^bb0(%2: tensor<f32>, %3: tensor<f32>, %4: tensor<f32>, %5: tensor<f32>):
      %6 = stablehlo.compare LT, %2, %3 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      "stablehlo.return"(%6) : (tensor<i1>) -> ()
    }) {dimension = 0 : i64, is_stable = true} : (tensor<2xf32>, tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
    return %7, %8 : tensor<2xf32>, tensor<2xf32>
  })mlir";
  const Executable sort(CpuClient().devices()[0],
                        {MendVersion1Module(text), {}});
  EXPECT_EQ(Download(sort.Execute({}).at(1)), (Floats{1, 2}));
}

TEST(MendVersion1Module, KeepsABranchOfConstantsFromAborting) {
  const std::string text = MendVersion1Module(R"mlir(
  func.func public @main() -> (tensor<2xf32>, tensor<2xf32>) {
    %0 = stablehlo.constant dense<true> : tensor<i1>
    %1 = stablehlo.bitcast_convert %0 : (tensor<i1>) -> tensor<i1>
    %2 = stablehlo.convert %1 : (tensor<i1>) -> tensor<i32>
    %5, %6 = "stablehlo.case"(%2) ({
      %3 = stablehlo.constant dense<[1.0, 2.0]> : tensor<2xf32>
      "stablehlo.return"(%3, %3) : (tensor<2xf32>, tensor<2xf32>) -> ()
    }, {
      %4 = stablehlo.constant dense<[3.0, 4.0]> : tensor<2xf32>
      "stablehlo.return"(%4, %4) : (tensor<2xf32>, tensor<2xf32>) -> ()
    }) : (tensor<i32>) -> (tensor<2xf32>, tensor<2xf32>)
    return %5, %6 : tensor<2xf32>, tensor<2xf32>
  })mlir");
  EXPECT_EQ(text.find("(tensor<i1>) -> tensor<i1>"), text.npos);
  const Executable branch(CpuClient().devices()[0], {text, {}});
  EXPECT_EQ(Download(branch.Execute({}).at(1)), (Floats{3, 4}));
}

TEST(MendVersion1Module, LeavesOtherTextAsItIs) {
  for (const std::string& text :
       {Count(3).stablehlo, std::string("%0 = stablehlo.iota dim = 0 : x"),
        std::string("%0 = \"stablehlo.reduce_window\"(%a, %b) ({")})
    EXPECT_EQ(MendVersion1Module(text), text + "\n");
}

}  // namespace
}  // namespace sgraph::testing
