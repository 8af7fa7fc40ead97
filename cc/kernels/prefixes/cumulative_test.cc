#include "cc/kernels/prefixes/cumulative.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "cc/kernels/test_support.h"
#include "cc/pjrt_shim/base/error.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

using Shape = std::array<int64_t, 3>;

void RunScan(Call call, Combiner combiner, int64_t axis = 1,
             int64_t reverse = 0) {
  const int64_t operation = static_cast<int>(combiner);
  call.attributes = {{"operation", {&operation, 1}},
                     {"axis", {&axis, 1}},
                     {"reverse", {&reverse, 1}}};
  Cumulative(call);
}

template <typename T>
T Combine(Combiner combiner, T a, T b) {
  if (combiner == Combiner::kSum) return a + b;
  if (combiner == Combiner::kProduct) return a * b;
  if (b != b) return b;
  return combiner == Combiner::kMaximum ? std::max(a, b) : std::min(a, b);
}

// Whole numbers, so that every order gives the same result.
template <typename T>
void ExpectExact(DType dtype, Shape shape, Combiner combiner, bool reverse) {
  const auto [outer, length, inner] = shape;
  TestArray<T> x(dtype, {outer, length, inner});
  const int64_t size = x.values.size();
  for (int64_t i = 0; i < size; ++i) {
    const int hash = i * i * 31 % 1009;
    x.values[i] =
        combiner == Combiner::kProduct ? hash % 2 * 2 - 1 : hash - 500;
  }
  if (std::is_floating_point_v<T> && size) x.values[size / 3] = T(NAN);
  std::vector<T> expected = x.values;
  for (int64_t n = 0; n < size; ++n) {
    if (n / inner % length == 0) continue;
    const int64_t i = reverse ? size - 1 - n : n;
    expected[i] = Combine(combiner, expected[reverse ? i + inner : i - inner],
                          expected[i]);
  }
  const auto same = [](T a, T b) { return a == b || (a != a && b != b); };
  for (InstructionSet set : InstructionSets()) {
    TestArray<T> result(dtype, x.shape), in_place = x;
    RunScan({{x}, {result}, {}, set}, combiner, 1, reverse);
    RunScan({{in_place}, {in_place}, {}, set, TestWorkers(3)}, combiner, 1,
            reverse);
    ASSERT_TRUE(std::ranges::equal(result.values, expected, same) &&
                std::ranges::equal(in_place.values, expected, same))
        << DTypeName(dtype) << " " << length << " " << inner;
  }
}

TEST(CumulativeTest, ScansRowsAndColumnsInBothDirections) {
  for (Shape shape : {Shape{2, 0, 3},
                      {3, 1, 1},
                      {40, 5, 1},
                      {3, 16, 1},
                      {2, 777, 1},
                      {2, 150, 3},
                      {2, 130, 21},
                      {1, 3, 1100}}) {
    for (int operation = 0; operation < 4; ++operation) {
      const auto combiner = static_cast<Combiner>(operation);
      for (bool reverse : {false, true}) {
        ExpectExact<float>(DType::kF32, shape, combiner, reverse);
        ExpectExact<double>(DType::kF64, shape, combiner, reverse);
        ExpectExact<int32_t>(DType::kI32, shape, combiner, reverse);
        ExpectExact<uint64_t>(DType::kU64, shape, combiner, reverse);
      }
    }
  }
  ExpectExact<int64_t>(DType::kI64, {1, 270001, 1}, Combiner::kSum, true);
}

TEST(CumulativeTest, LongSumsAreAccurateAndHaveTheSameBitsOnAnyThreads) {
  for (int64_t inner : {1, 3, 203}) {
    TestArray<float> x(DType::kF32, {1, 300000 / inner, inner}), alone = x,
                                                                 shared = x;
    x.Randomize(0, 0.1, 0.1001);
    for (InstructionSet set : InstructionSets()) {
      RunScan({{x}, {alone}, {}, set}, Combiner::kSum);
      RunScan({{x}, {shared}, {}, set, TestWorkers(4)}, Combiner::kSum);
      ASSERT_TRUE(alone.values == shared.values);
      double total = 0;
      for (size_t i = 0; i < x.values.size(); i += inner) {
        total += x.values[i];
        ASSERT_LT(std::abs(alone.values[i] - total), 1e-6 * total);
      }
    }
  }
}

TEST(CumulativeTest, AProductIsTakenInSequence) {
  TestArray<float> x(DType::kF32, {1, 999}), result = x;
  std::ranges::fill(x.values, 1e30f);
  x.values[0] = 0;
  RunScan({{x}, {result}}, Combiner::kProduct);
  EXPECT_EQ(result.values, std::vector<float>(999));
}

TEST(CumulativeTest, RefusesDamagedCalls) {
  TestArray<float> x(DType::kF32, {2, 3}), other(DType::kF32, {3, 2});
  TestArray<double> pairs(DType::kC64, {2, 3});
  TestArray<int8_t> narrow(DType::kI8, {2, 3});
  EXPECT_THROW(RunScan({{x}, {other}}, Combiner::kSum), Error);
  EXPECT_THROW(RunScan({{x}, {narrow}}, Combiner::kSum), Error);
  EXPECT_THROW(RunScan({{narrow}, {narrow}}, Combiner::kSum), Error);
  EXPECT_THROW(RunScan({{pairs}, {pairs}}, Combiner::kProduct), Error);
  EXPECT_THROW(RunScan({{x}, {x}}, Combiner::kSum, 2), Error);
  EXPECT_THROW(RunScan({{x}, {x}}, Combiner::kSum, -1), Error);
  EXPECT_THROW(RunScan({{x}, {x}}, static_cast<Combiner>(4)), Error);
}

}  // namespace
}  // namespace sgraph::kernels
