#include "cc/pjrt_shim/formats/archive.h"

#include <algorithm>
#include <cstdio>

#include "cc/pjrt_shim/base/error.h"
#include "gtest/gtest.h"

namespace sgraph {
namespace {

std::string Header(const std::string& size_field) {
  std::string block(kArchiveBlock, 0);
  block.replace(0, 1, "a").replace(124, size_field.size(), size_field);
  block.replace(148, 9, "        0").replace(257, 5, "ustar");
  unsigned sum = 0;
  for (unsigned char byte : block) sum += byte;
  std::snprintf(&block[148], 8, "%06o", sum);
  return block;
}

// A file of `size` bytes that are zeros after `start`.
std::vector<ArchiveMember> List(const std::string& start, uint64_t size) {
  return ListArchive(size, [&](uint64_t offset, std::span<std::byte> out) {
    EXPECT_LE(offset + out.size(), size);
    for (std::byte& byte : out)
      byte = std::byte(offset < start.size() ? start[offset++] : 0);
  });
}

TEST(ListArchive, ReadsBothFormsOfSize) {
  EXPECT_EQ(List(Header("12") + "0123456789", 2048).at(0).size, 10u);
  const std::string large("\x80\0\0\0\0\0\0\4\0\0\0\0", 12);
  EXPECT_EQ(List(Header(large), (16ull << 30) + 1536).at(0).size, 16ull << 30);
}

TEST(ListArchive, RefusesAnythingElse) {
  EXPECT_THROW(List(Header("12"), 2047), Error);
  EXPECT_THROW(List(Header("12"), 2049), Error);
  EXPECT_THROW(List(Header("9"), 2048), Error);
  EXPECT_THROW(List(Header("1") + "xy", 2048), Error);
  EXPECT_THROW(List("b" + Header("1").substr(1), 2048), Error);
  EXPECT_THROW(List(Header("\x80" + std::string(11, '\xff')), 2048), Error);
  std::string many;
  for (size_t i = 0; i <= kMaxArchiveMembers; ++i) many += Header("0");
  EXPECT_THROW(List(many, many.size() + 1024), Error);
}

}  // namespace
}  // namespace sgraph
