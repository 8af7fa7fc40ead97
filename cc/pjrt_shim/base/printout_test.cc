#include "cc/pjrt_shim/base/printout.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "gtest/gtest.h"

namespace sgraph {
namespace {

template <typename T>
std::string Text(DType dtype, std::vector<int64_t> shape, std::vector<T> values,
                 std::string label = "") {
  std::string data(values.size() * sizeof(T), 0);
  std::copy_n(reinterpret_cast<char*>(values.data()), data.size(),
              data.begin());
  return Printout{label, TensorType(dtype, shape), data}.ToString();
}

TEST(Printout, NestsItsAxes) {
  EXPECT_EQ(Text<int8_t>(DType::kI8, {2, 2}, {1, -2, 3, 4}, "x"),
            "x: [[1 -2] [3 4]]");
  EXPECT_EQ(Text<float>(DType::kF32, {}, {0.1f}), "0.1");
  EXPECT_EQ(Text<float>(DType::kF32, {3, 0}, {}), "[]");
}

TEST(Printout, SpellsEachKind) {
  EXPECT_EQ(Text<uint8_t>(DType::kBool, {2}, {1, 0}), "[True False]");
  EXPECT_EQ(Text<uint64_t>(DType::kU64, {}, {UINT64_MAX}),
            "18446744073709551615");
  EXPECT_EQ(
      Text<uint16_t>(DType::kF16, {5}, {0x3E00, 0x8000, 1, 0xFC00, 0x7E00}),
      "[1.5 -0 5.9604645e-08 -inf nan]");
  EXPECT_EQ(Text<uint16_t>(DType::kBF16, {}, {0xBFC0}), "-1.5");
  EXPECT_EQ(Text<double>(DType::kC128, {2}, {1, 2, 3, -4}), "[1+2j 3-4j]");
}

}  // namespace
}  // namespace sgraph
