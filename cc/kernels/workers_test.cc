#include "cc/kernels/workers.h"

#include <immintrin.h>

#include <atomic>
#include <latch>
#include <thread>
#include <vector>

#include "cc/kernels/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

TEST(WorkersTest, RunsEachTaskOnceAndNoWorkerTwiceAtATime) {
  for (int threads : {1, 2, 5}) {
    for (int count : {0, 1, 3, 1000}) {
      std::vector<int> runs(count);
      std::vector<std::atomic<bool>> is_busy(std::min(threads, count));
      TestWorkers(threads).ForEach(count, [&](int64_t index, int worker) {
        EXPECT_FALSE(is_busy.at(worker).exchange(true));
        ++runs[index];
        is_busy[worker] = false;
      });
      EXPECT_EQ(runs, std::vector(count, 1));
    }
  }
}

TEST(WorkersTest, ThreadsStartOnTheirOwnRunsUnlessTasksMustBeInOrder) {
  for (const bool is_in_order : {false, true}) {
    std::latch both(2);
    std::vector<int64_t> firsts(2, -1);
    const auto task = [&](int64_t index, int worker) {
      if (firsts[worker] >= 0) return;
      firsts[worker] = index;
      both.arrive_and_wait();
    };
    const Workers workers = TestWorkers(2);
    is_in_order ? workers.ForEachInOrder(10, task) : workers.ForEach(10, task);
    EXPECT_EQ(firsts[0] + firsts[1], is_in_order ? 1 : 5);
  }
}

TEST(WorkersTest, EndsWithoutAPoolThatIsBusy) {
  std::vector<std::function<void()>> queued;
  int runs = 0;
  Workers(4, [&](auto late) {
    queued.push_back(late);
  }).ForEach(10, [&](int64_t, int) { ++runs; });
  ASSERT_EQ(queued.size(), 3u);
  for (auto& late : queued) late();
  EXPECT_EQ(runs, 10);
}

TEST(WorkersTest, ThrowsWhatAnotherThreadThrew) {
  std::latch both(2);
  auto task = [&](int64_t, int worker) {
    both.arrive_and_wait();
    if (worker == 1) throw std::bad_alloc();
  };
  EXPECT_THROW(TestWorkers(2).ForEach(2, task), std::bad_alloc);
}

TEST(WorkersTest, EveryThreadFlushesSubnormalsAsTheCallerDoes) {
  const Workers workers(2, [](auto help) {
    std::thread([help] {
      _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
      help();
    }).detach();
  });
  std::latch both(2);
  workers.ForEach(2, [&](int64_t, int) {
    both.arrive_and_wait();
    EXPECT_EQ(_MM_GET_FLUSH_ZERO_MODE(), unsigned{_MM_FLUSH_ZERO_OFF});
  });
}

}  // namespace
}  // namespace sgraph::kernels
