#include "cc/kernels/sorting/sort.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstring>
#include <numeric>
#include <utility>
#include <vector>

#include "cc/kernels/test_support.h"
#include "cc/pjrt_shim/base/error.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

void RunSort(Call call, int64_t keys, const std::vector<int64_t>& sources) {
  call.attributes = {{"keys", {&keys, 1}}, {"sources", sources}};
  Sort(call);
}

template <typename T>
bool HaveSameBits(const std::vector<T>& a, const std::vector<T>& b) {
  return std::memcmp(a.data(), b.data(), a.size() * sizeof(T)) == 0;
}

template <typename T>
void ExpectStable(DType dtype, int64_t rows, int64_t length) {
  using Payload = std::complex<double>;
  TestArray<T> x(dtype, {rows, length}), sorted = x;
  TestArray<Payload> payload(DType::kC128, x.shape), carried = payload;
  TestArray<int32_t> indices(DType::kI32, x.shape), order = indices;
  x.Randomize(length, -100, 100);
  payload.Randomize(1);
  if constexpr (std::is_floating_point_v<T>) {
    const T specials[] = {-0.0, NAN, 0.0, -NAN, INFINITY};
    for (int64_t i = 0; i < rows * length / 2; i += 3)
      x.values[i] = specials[i % 5];
  }
  std::vector<T> values;
  std::vector<Payload> payloads;
  for (int64_t start = 0; start < rows * length; start += length) {
    int32_t* const row = &order.values[start];
    const T* const key = &x.values[start];
    std::iota(row, row + length, 0);
    std::stable_sort(row, row + length, [key](int i, int j) {
      return !(key[i] >= key[j]) && key[i] == key[i];
    });
    for (int64_t i = 0; i < length; ++i) {
      values.push_back(key[row[i]]);
      payloads.push_back(payload.values[start + row[i]]);
    }
  }
  for (InstructionSet set : InstructionSets()) {
    for (int threads : {1, 3}) {
      sorted.Randomize(threads);
      RunSort({{x}, {sorted}, {}, set, TestWorkers(threads)}, 1, {0});
      ASSERT_TRUE(HaveSameBits(sorted.values, values)) << length;
      sorted.Randomize(threads);
      RunSort({{x, payload},
               {carried, indices, sorted},
               {},
               set,
               TestWorkers(threads)},
              1, {1, -1, 0});
      ASSERT_TRUE(indices.values == order.values) << length;
      ASSERT_TRUE(HaveSameBits(sorted.values, values) &&
                  carried.values == payloads);
    }
  }
}

TEST(SortTest, IsStableInValuesIndicesAndPayloads) {
  for (auto [rows, length] :
       {std::pair{3, 1}, {900, 5}, {9, 2000}, {1, 33000}}) {
    ExpectStable<float>(DType::kF32, rows, length);
    ExpectStable<double>(DType::kF64, rows, length);
    ExpectStable<int8_t>(DType::kI8, rows, length);
  }
}

TEST(SortTest, GivesWideIndicesAndTakesEmptyArrays) {
  TestArray<int16_t> x(DType::kI16, {3});
  TestArray<int64_t> indices(DType::kI64, {3}), empty(DType::kI64, {4, 0});
  x.values = {5, -1, 2};
  RunSort({{x}, {indices}}, 1, {-1});
  EXPECT_EQ(indices.values, (std::vector<int64_t>{1, 2, 0}));
  RunSort({{empty}, {empty}}, 1, {0});
}

TEST(SortTest, RefusesDamagedCalls) {
  TestArray<float> x(DType::kF32, {4}), y = x, longer(DType::kF32, {5}),
                                        scalar(DType::kF32, {});
  TestArray<double> wide(DType::kF64, {4}), pairs(DType::kC64, {4});
  EXPECT_THROW(RunSort({{x}, {y}}, 0, {0}), Error);
  EXPECT_THROW(RunSort({{x}, {y}}, 2, {0}), Error);
  EXPECT_THROW(RunSort({{x}, {y}}, 1, {}), Error);
  EXPECT_THROW(RunSort({{x}, {y}}, 1, {1}), Error);
  EXPECT_THROW(RunSort({{x}, {y}}, 1, {-1}), Error);
  EXPECT_THROW(RunSort({{x}, {y}}, 1, {-2}), Error);
  EXPECT_THROW(RunSort({{x}, {x}}, 1, {0}), Error);
  EXPECT_THROW(RunSort({{x}, {longer}}, 1, {0}), Error);
  EXPECT_THROW(RunSort({{x}, {wide}}, 1, {0}), Error);
  EXPECT_THROW(RunSort({{pairs, x}, {y}}, 1, {1}), Error);
  EXPECT_THROW(RunSort({{scalar}, {}}, 1, {}), Error);
}

}  // namespace
}  // namespace sgraph::kernels
