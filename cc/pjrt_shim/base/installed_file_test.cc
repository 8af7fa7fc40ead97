#include "cc/pjrt_shim/base/installed_file.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "gtest/gtest.h"

namespace sgraph {
namespace {

namespace fs = std::filesystem;

TEST(InstalledFileTest, FindsANeighbourByItsNameAlone) {
  const fs::path own = OwnFile();
  EXPECT_TRUE(own.is_absolute());
  EXPECT_EQ(FindInstalledFile("other/folder" / own.filename()), own);
}

TEST(InstalledFileTest, FindsARunfileByItsWholePath) {
  const fs::path runfiles = fs::path(testing::TempDir()) / "installed_files";
  fs::create_directories(runfiles / "wheel");
  std::ofstream(runfiles / "wheel/sample.so") << "contents";
  setenv("RUNFILES_DIR", runfiles.c_str(), 1);
  EXPECT_EQ(FindInstalledFile("wheel/sample.so"), runfiles / "wheel/sample.so");
  EXPECT_EQ(FindInstalledFile("other/sample.so"), "");
  fs::remove_all(runfiles);
}

}  // namespace
}  // namespace sgraph
