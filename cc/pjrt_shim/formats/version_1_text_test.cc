#include "cc/pjrt_shim/formats/version_1_text.h"

#include <stdexcept>

#include "gtest/gtest.h"

namespace sgraph::version_1 {
namespace {

TEST(Operation, ReadsALineAndNamesNewValuesAfterIt) {
  const Operation operation(
      R"(  %7, %8 = "a.b"(%arg0, %3) {k = 5 : i64} : (tensor<2x0xcomplex<f32>>))");
  EXPECT_EQ(operation.name, "a.b");
  EXPECT_EQ(operation.FirstType().shape, (Numbers{2, 0}));
  EXPECT_EQ(operation.Fill("$r = c $r.new, $y : $T",
                           {{'y', operation.operands.at(1)},
                            {'T', operation.FirstType().Spelled()}}),
            "%7, %8 = c %mended7.new, %3 : tensor<2x0xcomplex<f32>>");
}

TEST(Text, ThrowsForAnotherSpelling) {
  EXPECT_EQ(Replaced("p = [-1, 2] x", "[", "]", Joined(NumbersIn("3x-4"))),
            "p = [3, -4] x");
  EXPECT_THROW(Operation("return %0"), std::logic_error);
  EXPECT_THROW(Type("tensor<2x>"), std::logic_error);
  EXPECT_THROW(NumbersIn("99999999999999999999"), std::logic_error);
}

}  // namespace
}  // namespace sgraph::version_1
