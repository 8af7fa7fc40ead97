#include "cc/pjrt_shim/execute/launch_gate.h"

#include <stdexcept>

#include "cc/pjrt_shim/testing/test_support.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace sgraph::testing {
namespace {

using ::testing::ElementsAre;

TEST(LaunchGate, IsNeededForALoopButNotForASmallSum) {
  Device device = CpuClient().devices()[0];
  EXPECT_TRUE(LaunchGate::IsNeeded(
      CompiledModule(device, Count(5).stablehlo, {}), true));
  EXPECT_FALSE(
      LaunchGate::IsNeeded(CompiledModule(device, Add().stablehlo, {}), false));
}

TEST(LaunchGate, HoldsACheapProgramBackUntilItOpens) {
  Device device = CpuClient().devices()[0];
  Executable add(device, Add());
  std::vector<Buffer> arguments = {Upload(device, {1, 2}),
                                   Upload(device, {3, 4})},
                      results;
  EXPECT_TRUE(add.Execute(arguments)[0].IsReady());
  LaunchGate({device}).Through([&] {
    results = add.Execute(arguments);
    EXPECT_FALSE(results[0].IsReady());
  });
  EXPECT_THAT(Download(results[0]), ElementsAre(4, 6));
}

TEST(LaunchGate, OpensWhenTheLaunchThrows) {
  Device device = CpuClient().devices()[0];
  EXPECT_THROW(LaunchGate({device}).Through([] { throw std::logic_error(""); }),
               std::logic_error);
  device.client().launches().WaitUntilIdle();
  EXPECT_TRUE(device.client().launches().IsIdle());
}

}  // namespace
}  // namespace sgraph::testing
