#include "cc/pjrt_shim/pjrt/check_status.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "cc/pjrt_shim/base/error.h"

namespace sgraph {

class CheckStatus::Run {
 public:
  Run(Event done, Read read) : done_(std::move(done)), read_(std::move(read)) {}

  const Event& done() const { return done_; }

  // Needs done().IsReady().
  const std::optional<Error>& Failure() {
    std::lock_guard lock(mutex_);
    try {
      if (Read read = std::exchange(read_, nullptr)) {
        done_.Wait();
        if (auto message = read())
          failure_.emplace(ErrorCode::kCheckFailed, *message);
      }
    } catch (const Error& error) {
      failure_ = error;
    }
    return failure_;
  }

 private:
  Event done_;
  std::mutex mutex_;
  Read read_;
  std::optional<Error> failure_;
};

CheckStatus::Ptr CheckStatus::Of(Event done, Read read) {
  auto check_status = std::make_shared<CheckStatus>();
  check_status->runs_.push_back(
      std::make_shared<Run>(std::move(done), std::move(read)));
  return check_status;
}

CheckStatus::Ptr CheckStatus::Merge(const Ptr& earlier, const Ptr& later) {
  auto merged = std::make_shared<CheckStatus>();
  auto& kept = merged->runs_;
  for (const Ptr& source : {earlier, later}) {
    if (!source) continue;
    for (const std::shared_ptr<Run>& run : source->runs_) {
      const bool has_ended = run->done().IsReady();
      if (has_ended && !run->Failure()) continue;
      if (std::ranges::find(kept, run) == kept.end()) kept.push_back(run);
      if (has_ended) return merged;
    }
  }
  return kept.empty() ? nullptr : merged;
}

void CheckStatus::Check(const Poll& poll) const {
  for (const std::shared_ptr<Run>& run : runs_) {
    run->done().Join(poll);
    if (run->Failure()) throw *run->Failure();
  }
}

}  // namespace sgraph
