#include "cc/pjrt_shim/pjrt/pending_input.h"

#include <optional>

#include "cc/pjrt_shim/pjrt/event.h"
#include "cc/pjrt_shim/testing/test_support.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace sgraph::testing {
namespace {

TEST(PendingInput, ArrivesWhenDestroyed) {
  Client client = CpuClient();
  std::optional<PendingInput> input(client.devices()[0]);
  Event arrival = ArrivalOf(*input);
  EXPECT_FALSE(arrival.IsReady());
  input.reset();
  arrival.Wait();
  EXPECT_TRUE(arrival.IsReady());
}

}  // namespace
}  // namespace sgraph::testing
