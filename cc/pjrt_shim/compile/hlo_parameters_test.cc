#include "cc/pjrt_shim/compile/hlo_parameters.h"

#include <string>

#include "gtest/gtest.h"

namespace sgraph {
namespace {

std::string Field(int number, const std::string& contents) {
  return std::string{char(number << 3 | 2), char(contents.size())} + contents;
}

TEST(ParseHloParameters, ReadsTypesAndAliasesAndNothingCutShort) {
  const std::string bf16 = "\x10\x10" + Field(3, "\x02\x80\x01"),
                    token = "\x10\x11";
  const std::string module =
      Field(1, Field(4, Field(1, bf16) + Field(1, token)) + "\x28\x07" +
                   Field(8, Field(1, "\x10\x01")));
  const auto parameters = ParseHloParameters(module).value();
  ASSERT_EQ(parameters.size(), 2u);
  EXPECT_EQ(parameters[0].type.value().ToString(), "bf16[2,128]");
  EXPECT_FALSE(parameters[0].is_aliased || parameters[1].type);
  EXPECT_TRUE(parameters[1].is_aliased);
  for (size_t size = 0; size < module.size(); ++size)
    EXPECT_FALSE(ParseHloParameters(module.substr(0, size)));
}

}  // namespace
}  // namespace sgraph
