#include "cc/pjrt_shim/base/tensor_type.h"

#include "cc/pjrt_shim/base/error.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace sgraph::testing {
namespace {

TEST(TensorType, KnowsItsSizeAndText) {
  TensorType type(DType::kC64, {2, 3});
  EXPECT_EQ(type.bytes(), 48u);
  EXPECT_EQ(type.ToString(), "c64[2,3]");
  EXPECT_EQ(TensorType(DType::kF32, {}).bytes(), 4u);
  EXPECT_EQ(TensorType(DType::kF32, {3, 0}).bytes(), 0u);
  EXPECT_NE(type, TensorType(DType::kF64, {2, 3}));
}

TEST(TensorType, RefusesNegativeAndOverflowingShapes) {
  constexpr int64_t kHuge = int64_t{1} << 40;
  EXPECT_THROW(TensorType(DType::kI8, {-1}), Error);
  EXPECT_THROW(TensorType(DType::kI8, {kHuge, kHuge}), Error);
  EXPECT_THROW(TensorType(DType::kI8, {0, kHuge, kHuge}), Error);
}

TEST(DType, NamesRoundTrip) {
  EXPECT_EQ(ParseDType(DTypeName(DType::kBF16)), DType::kBF16);
  EXPECT_THROW(ParseDType("f8"), Error);
  EXPECT_THROW(ElementSize(static_cast<DType>(PJRT_Buffer_Type_TOKEN)), Error);
}

}  // namespace
}  // namespace sgraph::testing
