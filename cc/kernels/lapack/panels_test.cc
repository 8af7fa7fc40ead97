#include "cc/kernels/lapack/panels.h"

#include <atomic>
#include <new>
#include <vector>

#include "cc/kernels/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::lapack {
namespace {

TEST(PanelsTest, EachColumnMeetsEachEarlierPanelOnceAndInOrder) {
  for (auto [count, total] :
       {std::pair{0, 5}, {3, 3}, {50, 50}, {41, 90}, {3, 40}}) {
    // For each column, how many columns have been applied to it.
    std::vector<std::atomic<int64_t>> applied(total);
    std::atomic<int64_t> factored = 0;
    const auto factor = [&](int64_t start, int64_t width) {
      for (int64_t j = start; j < start + width; ++j)
        EXPECT_EQ(applied[j], start);
      EXPECT_EQ(factored.fetch_add(width), start);
    };
    const auto update = [&](int64_t start, int64_t width, int64_t first,
                            int64_t columns) {
      EXPECT_GE(factored, start + width);
      for (int64_t j = first; j < first + columns; ++j)
        EXPECT_EQ(applied[j].fetch_add(width), start);
    };
    Panels{count, total, 4, 1e12, factor, update}.Run(TestWorkers(4));
    EXPECT_EQ(factored, count);
    for (int64_t j = count; j < total; ++j) EXPECT_EQ(applied[j], count);
  }
}

TEST(PanelsTest, AFailureEndsTheStepsThatWaitForIt) {
  const auto factor = [](int64_t start, int64_t) {
    if (start == 8) throw std::bad_alloc();
  };
  const Panels panels = {100, 100, 4, 1e12, factor, [](auto...) {}};
  EXPECT_THROW(panels.Run(TestWorkers(4)), std::bad_alloc);
}

}  // namespace
}  // namespace sgraph::kernels::lapack
