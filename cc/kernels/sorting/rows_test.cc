#include "cc/kernels/sorting/rows.h"

#include <atomic>
#include <utility>
#include <vector>

#include "cc/kernels/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

TEST(RowsTest, BlocksAndTheirChunksCoverEachElementOnce) {
  for (auto [count, length] :
       {std::pair{1, 1}, {7000, 3}, {5, 3000}, {2, 40000}}) {
    for (int threads : {1, 3}) {
      std::vector<std::atomic<int>> visits(count * length);
      ForEachBlock(TestWorkers(threads), {0, count, length},
                   [&](Rows rows, const Workers& team) {
                     EXPECT_EQ(team.threads(), length == 40000 ? threads : 1);
                     ForEachChunk(team, rows.size(),
                                  [&](int64_t begin, int64_t end) {
                                    while (begin < end)
                                      ++visits[rows.start() + begin++];
                                  });
                   });
      for (const auto& times : visits) ASSERT_EQ(times, 1);
    }
  }
}

TEST(RowsTest, FindsTheRowsOfAnArray) {
  TestArray<double> x(DType::kF64, {2, 3, 5});
  EXPECT_EQ(AllRows(x).count, 6);
  EXPECT_EQ(static_cast<void*>(ElementAt(x, 7)), &x.values[7]);
}

}  // namespace
}  // namespace sgraph::kernels
