#include "cc/kernels/sorting/top_k.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <tuple>
#include <vector>

#include "cc/kernels/test_support.h"
#include "cc/pjrt_shim/base/error.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

template <typename T>
void ExpectTopK(DType dtype, int64_t rows, int64_t length, int64_t k,
                const std::function<T(int64_t)>& element) {
  TestArray<T> x(dtype, {rows, length});
  for (int64_t i = 0; i < rows * length; ++i) x.values[i] = element(i);
  std::vector<int32_t> expected, order(length);
  for (int64_t row = 0; row < rows; ++row) {
    const T* const key = &x.values[row * length];
    std::iota(order.begin(), order.end(), 0);
    std::partial_sort(order.data(), order.data() + k, order.data() + length,
                      [key](int i, int j) {
                        return key[i] != key[j] ? key[i] > key[j] : i < j;
                      });
    expected.insert(expected.end(), order.begin(), order.begin() + k);
  }
  for (InstructionSet set : InstructionSets()) {
    for (int threads : {1, 3}) {
      TestArray<int32_t> indices(DType::kI32, {rows, k});
      TopK({{x}, {indices}, {}, set, TestWorkers(threads)});
      ASSERT_TRUE(indices.values == expected) << length << " " << k;
    }
  }
}

TEST(TopKTest, TakesTheFirstOfTheGreatestWhateverTheirPattern) {
  const std::function<int(int64_t)> patterns[] = {
      [](int64_t) { return 7; }, [](int64_t i) { return i; },
      [](int64_t i) { return -i; }, [](int64_t i) { return i % 16; },
      [](int64_t i) { return i * i * 7919 % 10007; }};
  for (auto [rows, length, k] : {std::tuple{2, 9, 0},
                                 {50, 9, 9},
                                 {30, 42, 1},
                                 {3, 1003, 97},
                                 {3, 1003, 98},
                                 {2, 40001, 5}}) {
    for (const auto& pattern : patterns) {
      ExpectTopK<float>(DType::kF32, rows, length, k, pattern);
      ExpectTopK<int64_t>(DType::kI64, rows, length, k, pattern);
    }
  }
}

TEST(TopKTest, RefusesDamagedCalls) {
  TestArray<float> x(DType::kF32, {2, 4}), scalar(DType::kF32, {});
  TestArray<int32_t> many(DType::kI32, {2, 5}), tall(DType::kI32, {3, 1}),
      flat(DType::kI32, {2}), square(DType::kI32, {2, 2});
  TestArray<int8_t> narrow(DType::kI8, {2, 1});
  for (Array result : std::vector<Array>{many, tall, flat, narrow})
    EXPECT_THROW(TopK({{x}, {result}}), Error);
  EXPECT_THROW(TopK({{scalar}, {scalar}}), Error);
  EXPECT_THROW(TopK({{square}, {square}}), Error);
}

}  // namespace
}  // namespace sgraph::kernels
