#include "cc/kernels/lapack/stack.h"

#include <atomic>
#include <vector>

#include "cc/kernels/test_support.h"
#include "cc/pjrt_shim/base/error.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::lapack {
namespace {

TEST(StackTest, ViewsEachMatrixAndRefusesOtherArrays) {
  TestArray<float> a(DType::kF32, {2, 3, 4, 5}), other(DType::kF32, {3, 2, 4});
  const Call call = {.operands = {a}};
  const Stack<float> stack(call, a, 2, true);
  EXPECT_EQ(&stack.Expecting(5, 4)[1](3, 2), &a.values[20 + 2 * 5 + 3]);
  EXPECT_THROW(stack.Expecting(4, 5), Error);
  EXPECT_THROW(Stack<double>(call, a, 2), Error);
  EXPECT_THROW(Stack<float>(call, a, 1), Error);
  EXPECT_THROW(Stack<float>(call, other, 1), Error);
}

TEST(StackTest, VisitsEachMatrixOnceUnlessResultsAreEmpty) {
  TestArray<float> a(DType::kF32, {7, 11, 1, 1}),
      empty(DType::kF32, {7, 11, 0});
  std::vector<std::atomic<int>> visits(77);
  for (const Array& result : {Array(a), Array(empty)}) {
    const Call call = {
        .operands = {a}, .results = {result}, .workers = TestWorkers(3)};
    ForEachMatrix(call, kLeastWork / 5,
                  [&](const Workers&, int64_t i) { ++visits[i]; });
  }
  for (const auto& count : visits) EXPECT_EQ(count, 1);
}

}  // namespace
}  // namespace sgraph::kernels::lapack
