#include "cc/pjrt_shim/pjrt/shared_client.h"

#include <cstdlib>
#include <filesystem>

#include "cc/pjrt_shim/testing/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::testing {
namespace {

// A second name for the CPU plugin.
std::string Link(const std::string& name) {
  const std::string path = ::testing::TempDir() + name;
  std::filesystem::create_symlink(
      std::filesystem::absolute(std::getenv("PJRT_PLUGIN")), path);
  return path;
}

// First, while a child can still start a plugin.
TEST(SharedDevices, AsksWhetherAPluginIsTheCpusBeforeItStarts) {
  EXPECT_TRUE(HoldsInForkedChild([] {
    const Client client = SharedDevices(6, Link("first.so"))[0].client();
    return client.devices().size() == 6 &&
           client.start_flags().find("timeout") != std::string::npos;
  }));
}

TEST(SharedDevices, SurviveBadFlagsAndAreSharedByEqualRequests) {
  setenv("XLA_FLAGS", "--no_such_flag", 1);
  EXPECT_EQ(ErrorFrom(ErrorCode::kPlugin, [] { SharedDevices(1); }),
            "the plugin cannot start with XLA_FLAGS='--no_such_flag'. Correct "
            "or unset that variable.");
  setenv("XLA_FLAGS", "--xla_cpu_enable_fast_math=false", 1);
  ::testing::internal::CaptureStderr();
  EXPECT_EQ(SharedDevices(3).size(), 3u);
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
  EXPECT_TRUE(SharedDevices(3) == SharedDevices(3));
  EXPECT_EQ(SharedDevices(2, std::getenv("PJRT_PLUGIN")).size(), 2u);
  EXPECT_EQ(SharedDevices(7, Link("asked.so")).size(), 7u);
  EXPECT_EQ(SharedDevices(5, Link("told.so"), true).size(), 5u);
  EXPECT_THROW(SharedDevices(1, "/no/such/plugin.so"), Error);
  EXPECT_THROW(SharedDevices(1 << 20), Error);
}

}  // namespace
}  // namespace sgraph::testing
