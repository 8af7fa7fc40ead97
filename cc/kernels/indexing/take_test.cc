#include "cc/kernels/indexing/take.h"

#include <algorithm>

#include "cc/kernels/test_support.h"
#include "cc/pjrt_shim/base/error.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

TEST(TakeTest, MatchesALoopAndClamps) {
  for (int64_t inner : {1, 2, 5}) {
    TestArray<float> x(DType::kF32, {7, 50, inner}),
        result(DType::kF32, {7, 5001, inner});
    TestArray<int32_t> indices(DType::kI32, {5001});
    x.Randomize(0), indices.Randomize(1, -3, 53);
    Take({.operands = {x, indices},
          .results = {result},
          .workers = TestWorkers(3)});
    for (int64_t i = 0; i < std::ssize(result.values); ++i) {
      const int64_t row = std::clamp(indices.values[i / inner % 5001], 0, 49);
      ASSERT_EQ(result.values[i],
                x.values[(i / inner / 5001 * 50 + row) * inner + i % inner]);
    }
    EXPECT_THROW(Take({{x, indices}, {x}}), Error);
  }
}

}  // namespace
}  // namespace sgraph::kernels
