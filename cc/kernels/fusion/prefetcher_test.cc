#include "cc/kernels/fusion/prefetcher.h"

#include <vector>

#include "cc/kernels/fusion/operation.h"
#include "cc/kernels/fusion/test_programs.h"
#include "cc/kernels/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

// How many lines are fetched before each instruction of `x * x + x`.
std::vector<int> LinesOfATile(int64_t size) {
  TestArray<float> x(DType::kF32, {size}), y = x;
  TestProgram test = {{1, 1, size}};
  const int64_t load = test.Load(0, {size, 1});
  const int64_t square = test.Add(Operation::kMultiply, load, load);
  test.Add(Operation::kStore, test.Add(Operation::kAdd, square, load));
  const Call call = test.AsCall({x}, {y});
  const Prefetcher prefetcher((FusionProgram(call)));
  std::vector<int> lines(4);
  for (size_t i = 0; i < lines.size(); ++i)
    prefetcher.ForEachLine(i, 1024, 1024, [&](uintptr_t) { ++lines[i]; });
  return lines;
}

TEST(PrefetcherTest, TheLoopsShareTheLinesOfLargeOperandsAndResults) {
  EXPECT_EQ(LinesOfATile(1 << 20), (std::vector{0, 64, 64, 0}));
  EXPECT_EQ(LinesOfATile(1 << 12), (std::vector{0, 0, 0, 0}));
}

}  // namespace
}  // namespace sgraph::kernels
