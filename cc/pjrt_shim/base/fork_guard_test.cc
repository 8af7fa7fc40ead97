#include "cc/pjrt_shim/base/fork_guard.h"

#include "cc/pjrt_shim/testing/test_support.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace sgraph::testing {
namespace {

TEST(ForkGuard, OnlyAChildForkedAfterTheStartIsRefused) {
  EXPECT_TRUE(HoldsInForkedChild([] { return !IsForkedChild(); }));
  MarkThreadsStarted();
  EXPECT_TRUE(HoldsInForkedChild([] {
    return ErrorFrom(ErrorCode::kForked, CheckNotForked)
        .starts_with("this process");
  }));
  EXPECT_NO_THROW(CheckNotForked());
}

}  // namespace
}  // namespace sgraph::testing
