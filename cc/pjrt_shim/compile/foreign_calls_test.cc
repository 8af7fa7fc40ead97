#include "cc/pjrt_shim/compile/foreign_calls.h"

#include "cc/pjrt_shim/testing/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::testing {
namespace {

TEST(ForeignCalls, OneThatIsMissingIsNamedBeforeCompiling) {
  const Client client = CpuClient();
  const std::vector<std::string> names = {"sgraph.print", "sgraph.unknown"};
  EXPECT_TRUE(HasForeignCall(client, names[0]));
  EXPECT_FALSE(HasForeignCall(client, names[1]));
  Program program = Add();
  program.facts = ModuleFacts{.foreign_calls = names};
  EXPECT_PRED_FORMAT2(
      ::testing::IsSubstring, "'sgraph.unknown', which this host does not have",
      ErrorFrom(ErrorCode::kPlugin,
                [&] { Executable(client.devices()[0], program); }));
}

}  // namespace
}  // namespace sgraph::testing
