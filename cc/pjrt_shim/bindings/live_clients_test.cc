#include "cc/pjrt_shim/bindings/live_clients.h"

#include <cstdlib>

#include "cc/pjrt_shim/pjrt/pending_input.h"
#include "cc/pjrt_shim/testing/test_support.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace sgraph::bindings {
namespace {

TEST(KeepAlive, HoldsAClient) {
  Client client = testing::CpuClient();
  KeepAlive(client);
  KeepAlive(testing::CpuClient());
  EXPECT_FALSE(client.IsLastOwner());
}

void ExitWithWorkInFlight() {
  static Client client = testing::CpuClient();
  std::atexit([] { std::abort(); });
  KeepAlive(client);
  client.launches().Add(
      testing::ArrivalOf(*new PendingInput(client.devices()[0])));
  std::exit(7);
}

TEST(KeepAliveDeathTest, ExitKeepsItsStatusAndSkipsEarlierHandlers) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(ExitWithWorkInFlight(), ::testing::ExitedWithCode(7), "");
}

}  // namespace
}  // namespace sgraph::bindings
