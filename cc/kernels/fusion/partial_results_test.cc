#include "cc/kernels/fusion/partial_results.h"

#include <cmath>
#include <vector>

#include "cc/kernels/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

TEST(PartialResultsTest, TheFirstGreatestOrNaNWins) {
  const Reducer argmax =
      FindReducer(Reduction::kArgMaximum, DType::kF32, BestInstructionSet());
  TestArray<int32_t> result(DType::kI32, {3});
  const Array array = result;
  const PartialResults partials(argmax, array, 5);
  const float parts[5][3] = {
      {1, 1, 9}, {7, 1, NAN}, {2, 1, 9}, {7, 1, NAN}, {0, 2, 9}};
  for (int64_t part : {4, 2, 0, 1, 3}) {
    const int64_t indices[] = {part, part, part};
    partials.Add(part, 0, 3, reinterpret_cast<const std::byte*>(parts[part]),
                 indices);
  }
  partials.Finish();
  EXPECT_EQ(result.values, (std::vector<int32_t>{1, 4, 1}));
}

}  // namespace
}  // namespace sgraph::kernels
