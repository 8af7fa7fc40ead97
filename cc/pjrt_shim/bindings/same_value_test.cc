#include "cc/pjrt_shim/bindings/same_value.h"

#include "cc/pjrt_shim/bindings/embedded_python.h"
#include "gtest/gtest.h"

namespace sgraph::bindings {
namespace {

bool Same(const char* a, const char* b) {
  return IsSameValue(Evaluate(a), Evaluate(b));
}

TEST(IsSameValue, ComparesStringsAndNumbersOfOneType) {
  EXPECT_TRUE(Same("10**30", "int('1' + 30 * '0')"));
  EXPECT_TRUE(Same("'a b'", "' '.join('ab')"));
  EXPECT_TRUE(Same("float('nan')", "float('nan')"));
  EXPECT_FALSE(Same("1", "1.0"));
  EXPECT_FALSE(Same("1", "True"));
  EXPECT_FALSE(Same("0.0", "-0.0"));
  EXPECT_FALSE(Same("[]", "[]"));
}

}  // namespace
}  // namespace sgraph::bindings
