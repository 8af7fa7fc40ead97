#include "cc/kernels/sorting/keys.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <vector>

#include "cc/kernels/test_support.h"
#include "cc/pjrt_shim/base/error.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

// `ascending` has neither -0.0 nor a NaN.
template <typename Key, typename T>
void ExpectRoundTrip(DType dtype, const std::vector<T>& ascending) {
  std::vector<T> values;
  for (T value : ascending) values.insert(values.end(), 23, value);
  for (InstructionSet set : InstructionSets()) {
    const KeyCodec<Key> codec = CodecFor<Key>(dtype, set);
    std::vector<Key> keys(values.size());
    std::vector<T> decoded(values.size());
    EXPECT_FALSE(codec.encode(values.data(), values.size(), keys.data()));
    EXPECT_TRUE(std::ranges::is_sorted(keys)) << DTypeName(dtype);
    codec.decode(keys.data(), keys.size(), decoded.data());
    EXPECT_EQ(decoded, values);
    for (size_t i = 0; i < values.size(); ++i)
      ASSERT_EQ(codec.key_at(values.data(), i), keys[i]);
  }
}

template <typename T>
void ExpectOrder(DType dtype, const std::vector<T>& ascending = {
                                  std::numeric_limits<T>::min(), 0, 1,
                                  std::numeric_limits<T>::max()}) {
  ExpectRoundTrip<int64_t>(dtype, ascending);
  if (sizeof(T) <= 4) ExpectRoundTrip<int32_t>(dtype, ascending);
}

constexpr float kInfinity = std::numeric_limits<float>::infinity();

TEST(KeysTest, KeepTheOrderOfEachDtype) {
  ExpectOrder<int8_t>(DType::kI8);
  ExpectOrder<int16_t>(DType::kI16);
  ExpectOrder<int32_t>(DType::kI32);
  ExpectOrder<int64_t>(DType::kI64);
  ExpectOrder<uint8_t>(DType::kU8);
  ExpectOrder<uint16_t>(DType::kU16);
  ExpectOrder<uint32_t>(DType::kU32);
  ExpectOrder<uint64_t>(DType::kU64);
  ExpectOrder<uint16_t>(DType::kF16, {0xFC00, 0x8001, 0, 1, 0x7C00});
  ExpectOrder<uint16_t>(DType::kBF16, {0xFF80, 0x8001, 0, 0x7C01, 0x7F80});
  ExpectOrder<float>(DType::kF32, {-kInfinity, -1, 0, 1e-44f, 2, kInfinity});
  ExpectOrder<double>(DType::kF64, {-kInfinity, -1e-320, 0, 2, kInfinity});
}

TEST(KeysTest, ZerosTieAndSoDoNansUntilTheyAreRestored) {
  const uint32_t minus_zero = 0x80000000, minus_nan = 0xFFC00001,
                 nan = 0x7F800005, infinity = 0x7F800000, minus = 0xBF000000;
  const std::vector<uint32_t> row = {minus_nan,  0,   infinity,
                                     minus_zero, nan, minus};
  const auto codec = CodecFor<int32_t>(DType::kF32, BestInstructionSet());
  std::vector<int32_t> keys(6);
  EXPECT_TRUE(codec.encode(row.data(), 6, keys.data()));
  EXPECT_EQ(keys[1], keys[3]);
  EXPECT_EQ(keys[0], keys[4]);
  std::ranges::sort(keys);
  std::vector<uint32_t> sorted(6);
  codec.decode(keys.data(), 6, sorted.data());
  codec.restore(row.data(), 6, sorted.data());
  EXPECT_EQ(sorted, (std::vector<uint32_t>{minus, 0, minus_zero, infinity,
                                           minus_nan, nan}));
}

TEST(KeysTest, RefusesWhatAKeyCannotHold) {
  EXPECT_THROW(CodecFor<int32_t>(DType::kF64, BestInstructionSet()), Error);
  EXPECT_THROW(CodecFor<int64_t>(DType::kC64, BestInstructionSet()), Error);
}

}  // namespace
}  // namespace sgraph::kernels
