#include "cc/pjrt_shim/base/xla_flags.h"

#include <fstream>

#include "cc/pjrt_shim/base/error.h"
#include "gtest/gtest.h"

namespace sgraph {
namespace {

using namespace std::string_literals;

TEST(AddDefaults, KeepsWhatIsSetAndJoinsThePasses) {
  XlaFlags flags = {{"a", true}, {kDisabledPasses, "dce,,cse"s}};
  AddDefaults(flags, {{"a", false}, {"b", 1.5}, {kDisabledPasses, "cse,x"s}});
  EXPECT_TRUE(
      flags ==
      (XlaFlags{{"a", true}, {"b", 1.5}, {kDisabledPasses, "cse,dce,x"s}}));
  flags = {{kDisabledPasses, ""s}};
  AddDefaults(flags, {});
  EXPECT_TRUE(flags.empty());
  EXPECT_THROW(AddDefaults(flags, {{kDisabledPasses, true}}), Error);
}

TEST(FlagValues, FollowsXlasQuoting) {
  EXPECT_EQ(FlagValues(R"( --a=1,2 --ab=3 --b='x --a=4' --a="5\" 6"
                           --a --a='7)",
                       "a"),
            (std::vector<std::string>{"1,2", "5\" 6", "", "7"}));
}

TEST(ResolveFlagFile, ReadsOnlyAFileThatIsThere) {
  const std::string path = ::testing::TempDir() + "flags";
  EXPECT_EQ(ResolveFlagFile(path), path);
  std::ofstream(path) << "--a=1\n";
  EXPECT_EQ(ResolveFlagFile(path), "--a=1\n");
  EXPECT_EQ(ResolveFlagFile(" --b"), " --b");
}

}  // namespace
}  // namespace sgraph
