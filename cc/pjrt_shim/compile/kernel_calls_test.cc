#include "cc/pjrt_shim/compile/kernel_calls.h"

#include <cstdlib>

#include "cc/pjrt_shim/testing/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::testing {
namespace {

TEST(KernelCalls, OtherForeignCallsAreNoKernels) {
  EXPECT_FALSE(CallsKernels({}));
  EXPECT_FALSE(CallsKernels({.foreign_calls = {"sgraph.print", "other"}}));
  EXPECT_TRUE(CallsKernels({.foreign_calls = {"sgraph.print", "sgraph.sort"}}));
}

TEST(KernelCalls, TheEnvironmentTurnsThemOff) {
  for (const char* state : {"off", "0"}) {
    setenv("SGRAPH_KERNELS", state, 1);
    EXPECT_TRUE(AreKernelsTurnedOff()) << state;
  }
  for (const char* state : {"on", "1", ""}) {
    setenv("SGRAPH_KERNELS", state, 1);
    EXPECT_FALSE(AreKernelsTurnedOff()) << state;
  }
  setenv("SGRAPH_KERNELS", "no", 1);
  EXPECT_PRED_FORMAT2(
      ::testing::IsSubstring, "SGRAPH_KERNELS, got 'no'",
      ErrorFrom(ErrorCode::kInvalidArgument, AreKernelsTurnedOff));
  unsetenv("SGRAPH_KERNELS");
  EXPECT_FALSE(AreKernelsTurnedOff());
}

TEST(KernelCalls, AModuleThatMakesOneIsNeverTiny) {
  const Client client = CpuClient();
  Program program = Add();
  program.facts = ModuleFacts();
  EXPECT_TRUE(Executable(client.devices()[0], program).LaunchIsBrief());
  program.facts->foreign_calls = {"sgraph.sort"};
  EXPECT_FALSE(Executable(client.devices()[0], program).LaunchIsBrief());
}

}  // namespace
}  // namespace sgraph::testing
