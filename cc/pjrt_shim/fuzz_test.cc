
#include "cc/pjrt_shim/testing/sample_artifacts.h"
#include "gtest/gtest.h"

namespace sgraph::testing {
namespace {

TEST(Fuzz, FindsNothingAndGetsPastEachReadersChecks) {
  const std::string output = RunProgramUnderTest("3000");
  EXPECT_TRUE(output.ends_with("exit 0")) << output;
  EXPECT_EQ(output.find("accepted 0 "), std::string::npos) << output;
}

}  // namespace
}  // namespace sgraph::testing
