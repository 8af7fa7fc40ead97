#include "cc/pjrt_shim/pjrt/check_status.h"

#include <optional>

#include "cc/pjrt_shim/pjrt/pending_input.h"
#include "cc/pjrt_shim/testing/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::testing {
namespace {

CheckStatus::Ptr StatusOf(std::optional<std::string> failure, Event done = {}) {
  return CheckStatus::Of(done, [failure] { return failure; });
}

std::string FailureOf(const CheckStatus::Ptr& check_status,
                      const Poll& poll = {}) {
  return ErrorFrom(ErrorCode::kCheckFailed, [&] { check_status->Check(poll); });
}

TEST(CheckStatus, RunsThatPassedAreForgotten) {
  EXPECT_EQ(CheckStatus::Merge(StatusOf({}), StatusOf({})), nullptr);
}

TEST(CheckStatus, TheFirstFailureIsKept) {
  auto merged = CheckStatus::Merge(
      CheckStatus::Merge(StatusOf({}), StatusOf("first")), StatusOf("second"));
  EXPECT_EQ(FailureOf(merged), "first");
  EXPECT_EQ(FailureOf(merged), "first");
}

TEST(CheckStatus, AnUnfinishedRunIsWaitedFor) {
  Client client = CpuClient();
  std::optional<PendingInput> input(client.devices()[0]);
  auto merged = CheckStatus::Merge(StatusOf("slow", ArrivalOf(*input)),
                                   StatusOf("quick"));
  EXPECT_EQ(FailureOf(merged, [&] { input.reset(); }), "slow");
}

}  // namespace
}  // namespace sgraph::testing
