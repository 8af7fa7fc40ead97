#include "cc/pjrt_shim/pjrt/launch_window.h"

#include <optional>

#include "cc/pjrt_shim/pjrt/pending_input.h"
#include "cc/pjrt_shim/testing/test_support.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace sgraph::testing {
namespace {

TEST(LaunchWindow, BlocksOnlyWhenFull) {
  Client client = CpuClient();
  std::optional<PendingInput> input(client.devices()[0]);
  LaunchWindow window;
  window.Add(Event());
  EXPECT_TRUE(window.IsIdle());
  for (size_t i = 0; i < LaunchWindow::kCapacity; ++i) {
    window.WaitForRoom([] { FAIL(); });
    window.Add(ArrivalOf(*input));
  }
  EXPECT_FALSE(window.IsIdle());
  window.WaitForRoom([&] { input.reset(); });
  EXPECT_FALSE(input.has_value());
  window.WaitUntilIdle();
  EXPECT_TRUE(window.IsIdle());
}

}  // namespace
}  // namespace sgraph::testing
