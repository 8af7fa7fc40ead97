#include "cc/pjrt_shim/bindings/blocking.h"

#include <pthread.h>

#include <atomic>
#include <future>
#include <memory>
#include <utility>

#include "cc/pjrt_shim/base/error.h"
#include "cc/pjrt_shim/base/fork_guard.h"
#include "cc/pjrt_shim/pjrt/event.h"

namespace sgraph::bindings {
namespace {

constexpr size_t kStackBytes = size_t{512} << 20;
std::atomic<int> running_threads = 0;

struct Job {
  std::function<void()> work;
  std::promise<void> outcome;
};

void* RunJob(void* argument) {
  std::unique_ptr<Job> job(static_cast<Job*>(argument));
  std::exception_ptr failure;
  try {
    std::exchange(job->work, nullptr)();
  } catch (...) {
    failure = std::current_exception();
  }
  --running_threads;
  failure ? job->outcome.set_exception(failure) : job->outcome.set_value();
  return nullptr;
}

bool StartThread(Job* job, size_t stack_bytes) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_t thread;
  bool started = pthread_create(&thread, &attributes, RunJob, job) == 0;
  pthread_attr_destroy(&attributes);
  return started;
}

}  // namespace

void GilRelease::Acquire() noexcept {
  ParkIfEnded([this] { PyEval_RestoreThread(thread_); });
}

void GilRelease::CheckSignals(void (*also)()) {
  Acquire();
  struct ReleaseAgain {
    ~ReleaseAgain() { PyEval_SaveThread(); }
  } release;
  if (PyErr_CheckSignals() != 0) throw nanobind::python_error();
  if (also) also();
}

void RunInterruptibly(std::function<void()> work) {
  CheckNotForked();
  auto job = std::make_unique<Job>(std::move(work));
  std::future<void> outcome = job->outcome.get_future();
  ++running_threads;
  // A limit on address space may refuse the large stack.
  if (!StartThread(job.get(), kStackBytes) &&
      !StartThread(job.get(), kStackBytes / 64)) {
    --running_threads;
    throw Error(
        ErrorCode::kOutOfMemory,
        "cannot start a thread: the process is out of memory or of threads");
  }
  job.release();  // The thread's now.
  {
    GilRelease released;
    while (outcome.wait_for(kPollInterval) != std::future_status::ready)
      released.poll()();
  }
  outcome.get();
}

bool HasBackgroundWork() { return running_threads > 0; }

}  // namespace sgraph::bindings
