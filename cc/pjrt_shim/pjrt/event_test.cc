#include "cc/pjrt_shim/pjrt/event.h"

#include <optional>
#include <stdexcept>
#include <thread>

#include "cc/pjrt_shim/pjrt/pending_input.h"
#include "cc/pjrt_shim/testing/test_support.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace sgraph::testing {
namespace {

TEST(Event, IsReadyByDefault) {
  EXPECT_TRUE(Event().IsReady());
  EXPECT_NO_THROW(Event().Wait([] { FAIL(); }));
}

TEST(Event, PollCanAbandonAWaitThatAnotherThreadFinishes) {
  Client client = CpuClient();
  std::optional<PendingInput> input(client.devices()[0]);
  Event event = ArrivalOf(*input);
  std::thread patient([event] { event.Wait(); });
  EXPECT_THROW(event.Wait([] { throw std::logic_error("interrupted"); }),
               std::logic_error);
  EXPECT_FALSE(event.IsReady());
  event.Wait([&] { input.reset(); });
  patient.join();
  EXPECT_TRUE(event.IsReady());
}

TEST(Event, WaitingInAForkedChildIsAnError) {
  PendingInput input(CpuClient().devices()[0]);
  Event event = ArrivalOf(input);
  EXPECT_TRUE(HoldsInForkedChild([&] {
    return ErrorFrom(ErrorCode::kForked, [&] { event.Wait(); })[0] != '(';
  }));
}

}  // namespace
}  // namespace sgraph::testing
