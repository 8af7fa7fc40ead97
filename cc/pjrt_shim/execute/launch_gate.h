#ifndef SGRAPH_CC_PJRT_SHIM_EXECUTE_LAUNCH_GATE_H_
#define SGRAPH_CC_PJRT_SHIM_EXECUTE_LAUNCH_GATE_H_

#include <functional>
#include <vector>

#include "cc/pjrt_shim/compile/compiled_module.h"
#include "cc/pjrt_shim/pjrt/client.h"

namespace sgraph {

// Makes a launch on the CPU asynchronous.
//
// The CPU plugin runs a program inside the launch if it counts under 1,000
// flops. It counts a loop's body once, and transcendentals and data movement
// not at all, so such a program may run for hours, deaf to Ctrl-C. But the
// plugin queues any launch that follows an unfinished one. The gate is a tiny
// computation that cannot finish until we supply its input.
class LaunchGate {
 public:
  // Whether `module` may run long and yet be run inside its launch. Replicas
  // may always take long, since they wait for each other.
  static bool IsNeeded(const CompiledModule& module, bool may_take_long);

  // Whether XLA expects `module` to take microseconds.
  static bool IsTiny(const CompiledModule& module);

  explicit LaunchGate(std::vector<Device> devices);

  // Calls `launch` with the gate shut, then opens it.
  void Through(const std::function<void()>& launch) const;

 private:
  CompiledModule identity_;
};

}  // namespace sgraph

#endif  // SGRAPH_CC_PJRT_SHIM_EXECUTE_LAUNCH_GATE_H_
