#ifndef SGRAPH_CC_PJRT_SHIM_PJRT_CHECK_STATUS_H_
#define SGRAPH_CC_PJRT_SHIM_PJRT_CHECK_STATUS_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cc/pjrt_shim/pjrt/event.h"

namespace sgraph {

// The outcomes of the run-time checks of the runs that led to a buffer. Results
// inherit their arguments', so that a failure is not lost in a step whose
// results nobody read. Immutable and thread-safe; null means "none failed".
class CheckStatus {
 public:
  using Ptr = std::shared_ptr<const CheckStatus>;
  // Gives the message of the check that failed, if any.
  using Read = std::function<std::optional<std::string>()>;

  // One run's. `read` is called at most once, after `done` has succeeded.
  static Ptr Of(Event done, Read read);

  // Both, in order. Drops the runs known to have passed, and all after the
  // first known failure, so that a long chain of steps stays small.
  static Ptr Merge(const Ptr& earlier, const Ptr& later);

  // Waits for each run, and throws Error for the first check that failed.
  void Check(const Poll& poll) const;

 private:
  class Run;
  std::vector<std::shared_ptr<Run>> runs_;
};

}  // namespace sgraph

#endif  // SGRAPH_CC_PJRT_SHIM_PJRT_CHECK_STATUS_H_
