#include "cc/pjrt_shim/base/checksum.h"

#include "gtest/gtest.h"

namespace sgraph {
namespace {

TEST(Checksum, IsXxh128HoweverTheBytesAreSplit) {
  EXPECT_EQ(Checksum().Digest(), "99aa06d3014798d86001c324468d497f");
  const std::string text(5000, 'x');
  EXPECT_EQ(Checksum().Add(text).Add("y").Digest(),
            Checksum().Add(text + "y").Digest());
  EXPECT_NE(Checksum().Add(text).Digest(), Checksum().Add(text + "y").Digest());
}

}  // namespace
}  // namespace sgraph
