#include "cc/pjrt_shim/argument.h"

#include <complex>
#include <vector>

#include "cc/pjrt_shim/testing/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::testing {
namespace {

static_assert(DTypeOf<long long>() == DType::kI64 &&
              DTypeOf<uint8_t>() == DType::kU8 &&
              DTypeOf<std::complex<double>>() == DType::kC128 &&
              !DTypeOf<char>() && !DTypeOf<long double>());

TEST(Argument, TakesOnlyTheInputsType) {
  const Device device = CpuClient().devices()[0];
  auto upload = [&](const Argument& value, TensorType type) {
    return value.ToBuffer(std::make_shared<BufferSpec>(type, device), "x");
  };
  const TensorType pair(DType::kF32, {1, 2});
  const float values[] = {1, 2};
  EXPECT_EQ(Download(upload(values, pair)).at(1), 2);
  EXPECT_EQ(Download(upload({"x", 3.f}, {DType::kF32, {}})).at(0), 3);

  auto refusal = [&](const Argument& value, TensorType type) {
    return ErrorFrom(ErrorCode::kInvalidArgument, [&] { upload(value, type); });
  };
  EXPECT_EQ(refusal(std::vector{1, 2}, pair),
            "x: expected f32[1,2], got 2 elements of i32");
  EXPECT_EQ(refusal(1.f, pair), "x: expected f32[1,2], got 1 element of f32");
  EXPECT_EQ(refusal(Upload(device, {1, 2}), pair),
            "x: expected f32[1,2], got f32[2]");
  const HostArray two{{DType::kBool, {1}}, {std::byte(2)}};
  std::byte read;
  upload(two, two.type).ToHost({&read, 1});
  EXPECT_EQ(read, std::byte(1));
}

}  // namespace
}  // namespace sgraph::testing
