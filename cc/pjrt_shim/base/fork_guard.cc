#include "cc/pjrt_shim/base/fork_guard.h"

#include <pthread.h>

#include "cc/pjrt_shim/base/error.h"

namespace sgraph {
namespace {

// Written only in a new child, which has one thread.
bool forked = false;

}  // namespace

void MarkThreadsStarted() {
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { forked = true; });
}

bool IsForkedChild() { return forked; }

void CheckNotForked() {
  if (!forked) return;
  throw Error(ErrorCode::kForked,
              "this process was forked after a client was created, and XLA's "
              "threads do not survive a fork. Start workers afresh (in Python, "
              "multiprocessing.get_context(\"spawn\")), or fork before the "
              "first computation.");
}

}  // namespace sgraph
