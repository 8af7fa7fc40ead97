#include "cc/pjrt_shim/base/file.h"

#include <sys/stat.h>

#include <cstdio>

#include "cc/pjrt_shim/base/error.h"
#include "gtest/gtest.h"

namespace sgraph {
namespace {

TEST(InputFile, ReadsExactlyOrThrows) {
  const std::string path = ::testing::TempDir() + "/file";
  std::FILE* out = std::fopen(path.c_str(), "w");
  std::fputs("abc", out);
  std::fclose(out);
  const InputFile file(path);
  std::byte two[2];
  file.Read(1, two);
  EXPECT_EQ(file.size(), 3u);
  EXPECT_EQ(two[1], std::byte{'c'});
  EXPECT_THROW(file.Read(2, two), Error);
}

TEST(InputFile, RefusesWhatIsNotARegularFileWithoutBlocking) {
  const std::string pipe = ::testing::TempDir() + "/pipe";
  EXPECT_THROW(InputFile{pipe}, Error);
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  EXPECT_THROW(InputFile{pipe}, Error);
}

}  // namespace
}  // namespace sgraph
