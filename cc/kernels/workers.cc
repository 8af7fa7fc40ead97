#include "cc/kernels/workers.h"

#include <immintrin.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <memory>

namespace sgraph::kernels {
namespace {

// About what it costs to fall asleep and be woken.
constexpr std::chrono::microseconds kSpinTime(100);

// Outlives its ForEach, since a thread of the pool may come too late.
struct Job {
  const std::function<void(int64_t, int)>* task;
  int64_t count;
  // Whether subnormals are flushed must not depend on the thread.
  unsigned float_mode = _mm_getcsr();
  std::atomic<int64_t> next = 0;
  std::atomic<int64_t> ended = 0;
  std::atomic<int> is_done = 0;  // A size that a futex can wait on.
  std::atomic<bool> has_failed = false;
  std::exception_ptr error = nullptr;

  void Work(int worker) {
    int64_t taken = 0;
    for (int64_t index; (index = next++) < count; ++taken) {
      try {
        if (!has_failed) (*task)(index, worker);
      } catch (...) {
        if (!has_failed.exchange(true)) error = std::current_exception();
      }
    }
    if (taken == 0 || (ended += taken) < count) return;
    is_done = 1;
    is_done.notify_one();
  }

  void Wait() const {
    if (is_done) return;
    const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
    while (!is_done && std::chrono::steady_clock::now() < deadline) _mm_pause();
    is_done.wait(0);
  }
};

}  // namespace

void Workers::Share(int64_t count,
                    const std::function<void(int64_t, int)>& task) const {
  const auto job = std::make_shared<Job>(&task, count);
  try {
    for (int worker = 1; worker < std::min<int64_t>(threads_, count);
         ++worker) {
      schedule_([job, worker] {
        const unsigned own_mode = _mm_getcsr();
        _mm_setcsr(job->float_mode);
        job->Work(worker);
        _mm_setcsr(own_mode);
      });
    }
  } catch (const std::bad_alloc&) {
    // Others may be using `task` already, so the job goes on with fewer.
  }
  job->Work(0);
  job->Wait();
  if (job->error) std::rethrow_exception(job->error);
}

}  // namespace sgraph::kernels
