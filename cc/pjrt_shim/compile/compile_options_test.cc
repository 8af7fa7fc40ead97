#include "cc/pjrt_shim/compile/compile_options.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace sgraph::testing {
namespace {

using namespace std::string_literals;

TEST(CompileOptions, HasTheBytesThatProtobufWouldWrite) {
  std::string build =
      "\x1a\x19"
      "\x08\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"
      "\x20\x01\x28\x01"
      "\x4a\x08\x08\x01\x10\x01\x1a\x02\x08\x03"s;
  EXPECT_EQ(CompileOptions{{3}}.Serialize(), build);
  XlaFlags flags = {{"b", true}, {"d", 1.0}, {"i", int64_t{300}}, {"s", "x"s}};
  EXPECT_EQ((CompileOptions{{3}, flags}.Serialize()),
            build +
                "\x3a\x07\x0a\x01"
                "b\x12\x02\x10\x01"
                "\x3a\x0e\x0a\x01"
                "d\x12\x09\x21\0\0\0\0\0\0\xf0\x3f"
                "\x3a\x08\x0a\x01"
                "i\x12\x03\x18\xac\x02"
                "\x3a\x08\x0a\x01"
                "s\x12\x03\x0a\x01x"s);
}

}  // namespace
}  // namespace sgraph::testing
