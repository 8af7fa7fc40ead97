#include "cc/kernels/workers.h"

#include <immintrin.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <memory>
#include <vector>

namespace sgraph::kernels {
namespace {

// About what it costs to fall asleep and be woken.
constexpr std::chrono::microseconds kSpinTime(100);

// Neighbouring tasks, of which those before `next` are taken.
struct alignas(64) TaskRun {
  std::atomic<int64_t> next;
  int64_t end;
};

// Outlives its ForEach, since a thread of the pool may come too late.
struct Job {
  const std::function<void(int64_t, int)>* task;
  int64_t count;
  std::vector<TaskRun> runs;
  // Whether subnormals are flushed must not depend on the thread.
  unsigned float_mode = _mm_getcsr();
  std::atomic<int64_t> ended = 0;
  std::atomic<int> is_done = 0;  // A size that a futex can wait on.
  std::atomic<bool> has_failed = false;
  std::exception_ptr error = nullptr;

  void Work(int worker) {
    int64_t taken = 0;
    for (size_t turn = 0; turn < runs.size(); ++turn) {
      TaskRun& run = runs[(worker + turn) % runs.size()];
      for (int64_t index; (index = run.next++) < run.end; ++taken) {
        try {
          if (!has_failed) (*task)(index, worker);
        } catch (...) {
          if (!has_failed.exchange(true)) error = std::current_exception();
        }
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

void Workers::Share(int64_t count, int runs,
                    const std::function<void(int64_t, int)>& task) const {
  runs = std::min<int64_t>(runs, count);
  const auto job =
      std::make_shared<Job>(&task, count, std::vector<TaskRun>(runs));
  for (int run = 0; run < runs; ++run) {
    job->runs[run].next = count * run / runs;
    job->runs[run].end = count * (run + 1) / runs;
  }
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
