#include "cc/pjrt_shim/base/replace_file.h"

#include <glob.h>
#include <grp.h>
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <tuple>

#include "cc/pjrt_shim/base/error.h"
#include "gtest/gtest.h"

namespace sgraph::testing {
namespace {

constexpr std::byte kBytes[5] = {};
constexpr unsigned kMe = 61001, kOther = 61002, kTeam = 61003, kOthers = 61004;

using Summary = std::tuple<uid_t, gid_t, mode_t, off_t>;

Summary Summarize(const char* path) {
  struct stat status = {};
  stat(path, &status);
  return {status.st_uid, status.st_gid, status.st_mode & 0777, status.st_size};
}

class InFolder : public ::testing::Test {
 protected:
  void SetUp() override {
    std::string folder = std::getenv("TEST_TMPDIR") + std::string("/XXXXXX");
    ASSERT_EQ(chdir(mkdtemp(folder.data())) | chmod(".", 0777), 0);
  }

  // Permissions do not bind root. Exits with 1 if the file is refused.
  [[noreturn]] static void ReplaceUnprivileged(const char* path) {
    if (setgroups(1, &kTeam) == 0 && (setgid(kMe) || setuid(kMe))) _exit(2);
    // A sandbox has no other user, but its root can give up its rights.
    __user_cap_header_struct self = {_LINUX_CAPABILITY_VERSION_3, 0};
    __user_cap_data_struct none[2] = {};
    syscall(SYS_capset, &self, none);
    try {
      ReplaceFile(path, {kBytes});
    } catch (const Error& error) {
      std::fputs(error.what(), stderr);
      _exit(1);
    }
    _exit(0);
  }
};

TEST_F(InFolder, AWriteProtectedFileIsLeftAlone) {
  ReplaceFile("file", {});
  ASSERT_EQ(chmod("file", 0444), 0);
  EXPECT_EXIT(ReplaceUnprivileged("file"), ::testing::ExitedWithCode(1),
              "write-protected");
  EXPECT_EQ(std::filesystem::file_size("file"), 0u);
}

TEST_F(InFolder, ALinkToNoFileStaysAndAttributesAreKept) {
  ASSERT_EQ(symlink("file", "link") | symlink("loop", "loop"), 0);
  EXPECT_THROW(ReplaceFile("loop", {}), Error);
  ReplaceFile("link", {});
  const bool has_attributes = setxattr("file", "user.run", "7", 1, 0) == 0;
  ReplaceFile("link", {kBytes});
  EXPECT_EQ(std::filesystem::file_size("file"), sizeof kBytes);
  EXPECT_EQ(getxattr("file", "user.run", nullptr, 0), has_attributes ? 1 : -1);
}

TEST_F(InFolder, NobodyGainsOrLosesAccess) {
  for (auto [owner, group, mode, next_owner] :
       {std::tuple{kMe, kTeam, 0640, kMe},
        {kOther, kTeam, 0660, kMe},
        {kMe, kOthers, 0640, kMe},
        {kOther, kTeam, 0760, kOther}}) {
    ReplaceFile("file", {});
    if (chown("file", owner, group) != 0)
      GTEST_SKIP() << "only root can make other users' files";
    ASSERT_EQ(chmod("file", mode), 0);
    ReplaceFile("file", {{kBytes, 2}});
    EXPECT_EQ(Summarize("file"), Summary(owner, group, mode, 2));
    EXPECT_EXIT(ReplaceUnprivileged("file"), ::testing::ExitedWithCode(0), "");
    EXPECT_EQ(Summarize("file"), Summary(next_owner, group, mode, 5));
  }
}

TEST(ReplaceFile, KeepsLinksPermissionsAndAfterAFailureTheContents) {
  ASSERT_EQ(chdir(std::getenv("TEST_TMPDIR")), 0);
  const std::byte bytes[1 << 16] = {};
  ReplaceFile("file", {});
  ASSERT_EQ(chmod("file", 0640) | symlink("file", "link"), 0);
  ReplaceFile("link", {{bytes, 2}, {bytes, 3}});

  std::signal(SIGXFSZ, SIG_IGN);
  const rlimit full_disk = {sizeof bytes, RLIM_INFINITY};
  setrlimit(RLIMIT_FSIZE, &full_disk);
  for (const char* path : {"file", ".", "missing/file"})
    EXPECT_THROW(ReplaceFile(path, {bytes, bytes}), Error);

  struct stat status;
  ASSERT_EQ(stat("file", &status), 0);
  EXPECT_EQ(status.st_size, 5);
  EXPECT_EQ(status.st_mode & 0777, 0640u);
  glob_t drafts;
  EXPECT_EQ(glob(".*.draft", 0, nullptr, &drafts), GLOB_NOMATCH);
}

}  // namespace
}  // namespace sgraph::testing
