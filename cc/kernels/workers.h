#ifndef SGRAPH_CC_KERNELS_WORKERS_H_
#define SGRAPH_CC_KERNELS_WORKERS_H_

#include <cstdint>
#include <functional>
#include <utility>

namespace sgraph::kernels {

// The calling thread, and those of a pool that may join it.
class Workers {
 public:
  using Schedule = std::function<void(std::function<void()>)>;

  // The calling thread alone.
  Workers() = default;
  Workers(int threads, Schedule schedule)
      : threads_(threads), schedule_(std::move(schedule)) {}

  // At least 1. No kernel's results may depend on it.
  int threads() const { return threads_; }

  // Calls `task(index, worker)` for each index below `count`, and returns when
  // all have ended. Tasks that run at once have different workers, which are
  // below threads() and below `count`. The first exception is thrown again.
  //
  // The caller takes tasks too, and never waits for a thread that has none, so
  // a busy pool costs nothing and cannot cause a deadlock.
  //
  // Each thread starts on a run of neighbouring tasks, so that it reads memory
  // in order, and may find there what it left in its cache.
  template <typename Task>
  void ForEach(int64_t count, const Task& task) const {
    Run(count, threads_, task);
  }

  // Likewise, but tasks start in order, so one may wait for an earlier one.
  template <typename Task>
  void ForEachInOrder(int64_t count, const Task& task) const {
    Run(count, 1, task);
  }

 private:
  template <typename Task>
  void Run(int64_t count, int runs, const Task& task) const {
    if (count > 1 && threads_ > 1) return Share(count, runs, std::cref(task));
    for (int64_t index = 0; index < count; ++index) task(index, 0);
  }

  void Share(int64_t count, int runs,
             const std::function<void(int64_t, int)>& task) const;

  int threads_ = 1;
  Schedule schedule_;
};

constexpr int64_t CeilDiv(int64_t count, int64_t group) {
  return (count + group - 1) / group;
}

constexpr int64_t RoundUp(int64_t count, int64_t multiple) {
  return CeilDiv(count, multiple) * multiple;
}

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_WORKERS_H_
