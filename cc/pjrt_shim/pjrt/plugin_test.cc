#include "cc/pjrt_shim/pjrt/plugin.h"

#include <sys/stat.h>

#include <cstdlib>
#include <fstream>

#include "cc/pjrt_shim/testing/test_support.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace sgraph::testing {
namespace {

using ::testing::HasSubstr;

std::string LoadError(const std::string& path) {
  return ErrorFrom(ErrorCode::kPlugin, [&] { Plugin::Load(path); });
}

PJRT_Api EmptyApi(int major, int minor) {
  PJRT_Api api{};
  api.struct_size = PJRT_Api_STRUCT_SIZE;
  api.pjrt_api_version.major_version = major;
  api.pjrt_api_version.minor_version = minor;
  return api;
}

TEST(Plugin, LoadsTwiceAndHasTheVersionOfItsHeader) {
  CpuPlugin();
  EXPECT_EQ(CpuPlugin().api_version(),
            std::pair(PJRT_API_MAJOR, PJRT_API_MINOR));
}

TEST(Plugin, RefusesWhatIsNoPlugin) {
  EXPECT_THAT(LoadError("./missing.so"),
              HasSubstr("cannot load the PJRT plugin './missing.so'"));
  EXPECT_THAT(LoadError("libm.so.6"), HasSubstr("does not export GetPjrtApi"));
}

TEST(Plugin, RefusesFilesThatWouldCrashOrHangTheLoader) {
  std::string cut = ::testing::TempDir() + "cut.so",
              pipe = ::testing::TempDir() + "pipe.so";
  std::string start(1 << 20, '\0');
  std::ifstream(std::getenv("PJRT_PLUGIN")).read(start.data(), start.size());
  std::ofstream(cut) << start;
  mkfifo(pipe.c_str(), 0600);
  EXPECT_THAT(LoadError(cut), HasSubstr("not a whole shared library"));
  EXPECT_THAT(LoadError(pipe), HasSubstr("not a whole shared library"));
}

TEST(Plugin, RefusesAnIncompatibleVersion) {
  for (PJRT_Api api : {EmptyApi(1, 90), EmptyApi(0, 12)}) {
    EXPECT_THAT(
        ErrorFrom(ErrorCode::kPlugin, [&] { Plugin::FromApi(&api, "old"); }),
        HasSubstr("but the plugin 'old' has"));
  }
  EXPECT_THROW(Plugin::FromApi(nullptr, "null"), Error);
}

TEST(Plugin, AMissingFunctionIsAnError) {
  PJRT_Api api = EmptyApi(0, PJRT_API_MINOR);
  EXPECT_THAT(
      ErrorFrom(ErrorCode::kPlugin, [&] { Plugin::FromApi(&api, "empty"); }),
      HasSubstr("does not implement PJRT_Plugin_Initialize"));
}

TEST(Plugin, CallConvertsErrors) {
  Client client = CpuClient();
  auto look_up = [&] {
    SGRAPH_PJRT(client.plugin(), Client_LookupDevice,
                args.client = client.handle(), args.id = 99);
  };
  EXPECT_THAT(ErrorFrom(ErrorCode::kBackend, look_up),
              HasSubstr("PJRT_Client_LookupDevice: "));
}

TEST(ScopedQuietStart, LeavesTheEnvironmentAsItWas) {
  unsetenv("TF_CPP_MIN_LOG_LEVEL");
  CpuPlugin();
  EXPECT_EQ(std::getenv("TF_CPP_MIN_LOG_LEVEL"), nullptr);
  setenv("TF_CPP_MIN_LOG_LEVEL", "1", 1);
  ScopedQuietStart quiet;
  EXPECT_STREQ(std::getenv("TF_CPP_MIN_LOG_LEVEL"), "1");
}

}  // namespace
}  // namespace sgraph::testing
