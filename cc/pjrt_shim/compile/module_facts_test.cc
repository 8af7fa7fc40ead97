#include "cc/pjrt_shim/compile/module_facts.h"

#include "cc/pjrt_shim/testing/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::testing {
namespace {

TEST(FactsFromText, FindsLoopsAndPrints) {
  const Client client = CpuClient();
  EXPECT_TRUE(FactsFromText(client, Count(2).stablehlo).has_loops);
  const ModuleFacts plain = FactsFromText(client, Add().stablehlo);
  EXPECT_FALSE(plain.has_loops || plain.waits || plain.spans_processes);
  EXPECT_TRUE(plain.foreign_calls.empty());
  EXPECT_EQ(FactsFromText(client, "@sgraph.print(%0)").foreign_calls.at(0),
            "sgraph.print");
}

// XLA's algebraic simplifier merges the two literals, and gives 0.
TEST(FactsFromText, TurnsOffWhatMiscompilesAndGivenFactsAreExact) {
  Program program{R"(func.func @main(%x: tensor<1xf32>) -> tensor<1xf32> {
      %one = stablehlo.constant dense<-1.0> : tensor<1xf32>
      %tiny = stablehlo.constant dense<1.0e-8> : tensor<1xf32>
      %0 = stablehlo.add %x, %one : tensor<1xf32>
      %1 = stablehlo.add %0, %tiny : tensor<1xf32>
      return %1 : tensor<1xf32>
    })",
                  {{"x", TensorType(DType::kF32, {1})}}};
  const Device device = CpuClient().devices()[0];
  const Buffer x = Upload(device, {1});
  auto run = [&](const XlaFlags& flags) {
    return Download(Executable(device, program, flags).Execute({&x, 1})[0])[0];
  };
  EXPECT_EQ(run({}), 1e-8f);
  EXPECT_EQ(run({{kDisabledPasses, std::string("cse")}}), 1e-8f);
  program.facts = ModuleFacts();
  EXPECT_EQ(run({}), 0);
}

TEST(FactsFromText, CompilesWhatOnlyTheSimplifierWouldRemove) {
  const Program program{R"(func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
      %0 = stablehlo.dot_general %x, %x, contracting_dims = [0] x [0] : (tensor<2xf32>, tensor<2xf32>) -> tensor<f32>
      %1 = stablehlo.dot_general %0, %x, contracting_dims = [] x [] : (tensor<f32>, tensor<2xf32>) -> tensor<2xf32>
      return %1 : tensor<2xf32>
    })",
                        {{"x", TensorType(DType::kF32, {2})}}};
  const Buffer x = Upload(CpuClient().devices()[0], {1, 2});
  EXPECT_EQ(Download(Executable(x.device(), program).Execute({&x, 1})[0]),
            (std::vector<float>{5, 10}));
}

}  // namespace
}  // namespace sgraph::testing
