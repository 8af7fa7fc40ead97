#include "cc/pjrt_shim/compile/compiled_module.h"

#include "cc/pjrt_shim/testing/test_support.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace sgraph::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(CompiledModule, ReportsItsResultsMemoryAndCost) {
  CompiledModule module(CpuClient().devices()[0],
                        Add(/*donate_x=*/true).stablehlo, {});
  EXPECT_THAT(module.ResultTypes(), ElementsAre(TensorType(DType::kF32, {2})));
  const std::vector<HloParameter> parameters = module.Parameters().value();
  ASSERT_EQ(parameters.size(), 2u);
  EXPECT_EQ(parameters[1].type, TensorType(DType::kF32, {2}));
  EXPECT_TRUE(parameters[0].is_aliased && !parameters[1].is_aliased);
  EXPECT_EQ(module.Memory().arguments, 16);
  EXPECT_EQ(module.Memory().aliased, 8);
  EXPECT_EQ(module.Cost().at("flops"), 2);
}

TEST(CompiledModule, BadTextAndUnknownFlagsAreErrors) {
  Device device = CpuClient().devices()[0];
  EXPECT_THROW(CompiledModule(device, "not MLIR", {}), Error);
  EXPECT_THAT(ErrorFrom(ErrorCode::kBackend,
                        [&] {
                          CompiledModule(device, Add().stablehlo,
                                         {{"xla_unheard_of", true}});
                        }),
              HasSubstr("xla_unheard_of"));
}

TEST(CompiledModule, RefusesListsOfPassesThatWouldAbort) {
  const XlaFlags only = {{"xla_enable_hlo_passes_only", std::string("dce")}};
  EXPECT_THROW(CompiledModule(CpuClient().devices()[0], Add().stablehlo, only),
               Error);
}

}  // namespace
}  // namespace sgraph::testing
