#include "cc/pjrt_shim/bindings/array_contents.h"

#include <string>

#include "cc/pjrt_shim/base/checksum.h"
#include "cc/pjrt_shim/bindings/embedded_python.h"
#include "gtest/gtest.h"

namespace sgraph::bindings {
namespace {

namespace nb = nanobind;

nb::object Array(const std::string& view) {
  return Evaluate(
      ("__import__('numpy').arange(24).reshape(2, 3, 4)" + view).c_str());
}

TEST(ArrayContents, AreReadInRowMajorOrder) {
  for (const char* view : {"", ".T", "[:, ::-2]", "[..., :1]", "[:, :0]",
                           "[1, 2, 3, ...]", ".astype('U3')"}) {
    nb::object array = Array(view);
    const auto stored = nb::cast<nb::bytes>(array.attr("tobytes")());
    std::string bytes(stored.c_str(), stored.size());
    EXPECT_TRUE(HasBytes(array, bytes)) << view;
    EXPECT_EQ(DigestOf(array), Checksum().Add(bytes).Digest()) << view;
    EXPECT_FALSE(HasBytes(array, bytes + "x")) << view;
    if (bytes.empty()) continue;
    ++bytes.back();
    EXPECT_FALSE(HasBytes(array, bytes)) << view;
  }
}

TEST(ArrayLayout, DescribesNoOtherView) {
  nb::object array = Array("");
  const ArrayLayout layout(array);
  EXPECT_TRUE(layout.Describes(array));
  EXPECT_FALSE(layout.Describes(array.attr("T")));
  EXPECT_FALSE(layout.Describes(array.attr("copy")()));
  EXPECT_FALSE(layout.Describes(array.attr("view")("float64")));
  EXPECT_FALSE(ArrayLayout().Describes(array));
}

}  // namespace
}  // namespace sgraph::bindings
