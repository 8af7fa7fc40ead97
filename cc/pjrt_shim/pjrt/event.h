#ifndef SGRAPH_CC_PJRT_SHIM_PJRT_EVENT_H_
#define SGRAPH_CC_PJRT_SHIM_PJRT_EVENT_H_

#include <chrono>
#include <functional>
#include <memory>

#include "cc/pjrt_shim/pjrt/plugin.h"
#include "xla/pjrt/c/pjrt_c_api.h"

namespace sgraph {

// Called every kPollInterval by a function that is blocked; it may throw to
// abandon the wait. Empty means "wait undisturbed".
using Poll = std::function<void()>;
inline constexpr std::chrono::milliseconds kPollInterval{20};

// The outcome of asynchronous work. Copies share it, any thread may use it, and
// it may outlive its client.
class Event {
 public:
  // An event that has already succeeded.
  Event() = default;

  // Takes ownership of `event`.
  Event(const Plugin& plugin, PJRT_Event* event);

  // Whether the work has ended, well or not.
  bool IsReady() const;

  // Whether it has ended well.
  bool HasSucceeded() const;

  // Blocks until IsReady().
  void Join(const Poll& poll = {}) const;

  // Blocks until IsReady(), then throws the work's Error, if any.
  void Wait(const Poll& poll = {}) const;

 private:
  struct State;
  // Null after success at construction, the usual case for small programs.
  std::shared_ptr<State> state_;
};

}  // namespace sgraph

#endif  // SGRAPH_CC_PJRT_SHIM_PJRT_EVENT_H_
