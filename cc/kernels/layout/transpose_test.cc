#include "cc/kernels/layout/transpose.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "cc/kernels/test_support.h"
#include "cc/pjrt_shim/base/error.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

using Axes = std::vector<int64_t>;

void RunTranspose(Call call, const Axes& permutation) {
  call.attributes = {{"permutation", permutation}};
  Transpose(call);
}

template <typename T>
void ExpectEachPermutation(DType dtype, const Axes& shape) {
  TestArray<T> x(dtype, shape);
  x.Randomize(0, 0, 255);
  const size_t rank = shape.size();
  Axes permutation(rank), strides(rank, 1), lengths(rank);
  std::iota(permutation.begin(), permutation.end(), 0);
  for (size_t i = rank; i-- > 1;) strides[i - 1] = strides[i] * shape[i];
  do {
    for (size_t i = 0; i < rank; ++i) lengths[i] = shape[permutation[i]];
    std::vector<T> expected(x.values.size());
    for (size_t to = 0; to < expected.size(); ++to) {
      int64_t from = 0, rest = to;
      for (size_t i = rank; i-- > 0; rest /= lengths[i])
        from += rest % lengths[i] * strides[permutation[i]];
      expected[to] = x.values[from];
    }
    for (InstructionSet set : InstructionSets()) {
      for (int threads : {1, 3}) {
        TestArray<T> result(dtype, lengths);
        RunTranspose({{x}, {result}, {}, set, TestWorkers(threads)},
                     permutation);
        ASSERT_TRUE(result.values == expected)
            << testing::PrintToString(lengths);
      }
    }
  } while (std::ranges::next_permutation(permutation).found);
}

TEST(TransposeTest, TakesEachPermutation) {
  for (const Axes& shape : std::vector<Axes>{{},
                                             {5},
                                             {0, 3},
                                             {1, 1},
                                             {3, 1, 9, 2},
                                             {4, 5, 6, 7},
                                             {512, 301},
                                             {30001, 3},
                                             {2, 3, 9001}}) {
    ExpectEachPermutation<uint8_t>(DType::kU8, shape);
    ExpectEachPermutation<float>(DType::kF32, shape);
    ExpectEachPermutation<double>(DType::kF64, shape);
  }
}

template <typename T>
void ExpectSum(DType dtype, int64_t rows, int64_t columns, const Axes& signs) {
  const Axes permutation = {1, 0};
  TestArray<T> x(dtype, {rows, columns}), addend(dtype, {columns, rows});
  x.Randomize(0);
  std::vector<T> expected = addend.Randomize(1).values;
  for (int64_t i = 0; i < rows * columns; ++i) {
    expected[i] = signs[0] * x.values[i % rows * columns + i / rows] +
                  signs[1] * expected[i];
  }
  for (InstructionSet set : InstructionSets()) {
    TestArray<T> result(dtype, addend.shape);
    TransposeAndAdd({{x, addend},
                     {result},
                     {{"permutation", permutation}, {"signs", signs}},
                     set,
                     TestWorkers(3)});
    ASSERT_TRUE(result.values == expected) << rows << " " << columns;
  }
}

TEST(TransposeAndAddTest, AddsAndSubtracts) {
  for (const Axes& signs : std::vector<Axes>{{1, 1}, {1, -1}, {-1, 1}}) {
    for (int64_t rows : {1, 3, 301}) {
      ExpectSum<float>(DType::kF32, rows, 259, signs);
      ExpectSum<double>(DType::kF64, rows, 259, signs);
    }
  }
}

TEST(TransposeAndAddTest, RefusesDamagedCalls) {
  const Axes permutation = {1, 0}, signs = {1, 1};
  TestArray<float> x(DType::kF32, {2, 3}), y(DType::kF32, {3, 2}), z = y;
  TestArray<int8_t> a(DType::kI8, {2, 2}), b = a;
  const auto run = [&](Array first, Array second, Array result,
                       const Axes& with) {
    TransposeAndAdd({{first, second},
                     {result},
                     {{"permutation", permutation}, {"signs", with}}});
  };
  run(x, y, z, signs);
  EXPECT_THROW(run(x, x, z, signs), Error);
  EXPECT_THROW(run(x, y, z, {1}), Error);
  EXPECT_THROW(run(a, a, b, signs), Error);
}

TEST(TransposeTest, RefusesDamagedCalls) {
  TestArray<float> x(DType::kF32, {2, 2}), y = x, wide(DType::kF32, {2, 3});
  TestArray<int8_t> narrow(DType::kI8, {2, 2});
  for (const Axes& permutation :
       std::vector<Axes>{{0}, {0, 0}, {0, 2}, {-1, 0}})
    EXPECT_THROW(RunTranspose({{x}, {y}}, permutation), Error);
  for (Array result : std::vector<Array>{x, wide, narrow})
    EXPECT_THROW(RunTranspose({{x}, {result}}, {1, 0}), Error);
}

}  // namespace
}  // namespace sgraph::kernels
