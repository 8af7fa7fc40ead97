#include "cc/pjrt_shim/execute/launch_gate.h"

#include <deque>
#include <utility>

#include "cc/pjrt_shim/pjrt/event.h"
#include "cc/pjrt_shim/pjrt/pending_input.h"
#include "cc/pjrt_shim/pjrt/plugin.h"

namespace sgraph {
namespace {

constexpr char kIdentity[] =
    "func.func @main(%x: tensor<i8>) -> tensor<i8> { return %x : tensor<i8> }";

// XLA's threshold is 1,000; the margin covers differences in how it counts.
constexpr double kInlineFlops = 4000;
// Below these, a program without loops ends within milliseconds, and the gate's
// hand-overs between threads would add much to that.
constexpr double kLongBytes = 1 << 25;
constexpr double kLongTranscendentals = 1 << 21;
constexpr double kTinyBytes = 1 << 16;

}  // namespace

bool LaunchGate::IsNeeded(const CompiledModule& module, bool may_take_long) {
  if (!module.device().client().is_cpu()) return false;
  auto cost = module.Cost();
  return cost["flops"] < kInlineFlops &&
         (may_take_long || module.devices().size() > 1 ||
          cost["bytes accessed"] > kLongBytes ||
          cost["transcendentals"] > kLongTranscendentals);
}

bool LaunchGate::IsTiny(const CompiledModule& module) {
  if (!module.device().client().is_cpu()) return false;
  auto cost = module.Cost();
  return cost["flops"] + cost["transcendentals"] < kInlineFlops &&
         cost["bytes accessed"] < kTinyBytes;
}

LaunchGate::LaunchGate(std::vector<Device> devices)
    : identity_(std::move(devices), kIdentity, {}, ModuleFacts()) {}

void LaunchGate::Through(const std::function<void()>& launch) const {
  std::deque<PendingInput> shut;
  std::vector<PJRT_Buffer*> inputs;
  for (const Device& device : identity_.devices())
    inputs.push_back(shut.emplace_back(device).handle());
  std::vector<PJRT_Buffer*> outputs(inputs.size());
  std::vector<Event> done(inputs.size());
  identity_.Launch(inputs, outputs, done);
  for (PJRT_Buffer* unused : outputs) identity_.device().plugin()(unused);
  launch();
}

}  // namespace sgraph
