#ifndef SGRAPH_CC_PJRT_SHIM_EXECUTE_EXECUTABLE_H_
#define SGRAPH_CC_PJRT_SHIM_EXECUTE_EXECUTABLE_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cc/pjrt_shim/base/tensor_type.h"
#include "cc/pjrt_shim/base/xla_flags.h"
#include "cc/pjrt_shim/compile/compiled_module.h"
#include "cc/pjrt_shim/compile/module_facts.h"
#include "cc/pjrt_shim/execute/launch_gate.h"
#include "cc/pjrt_shim/pjrt/buffer.h"
#include "cc/pjrt_shim/pjrt/check_status.h"
#include "cc/pjrt_shim/pjrt/client.h"
#include "cc/pjrt_shim/pjrt/event.h"

namespace sgraph {

struct Parameter {
  std::string name;  // For error messages.
  TensorType type;
  // The call consumes this argument. XLA reuses its memory if the module has
  // `tf.aliasing_output` on the parameter.
  bool donated = false;
};

struct Program {
  std::string stablehlo;  // Text, with a function @main.
  // PJRT does not report these, and checks only each argument's size.
  std::vector<Parameter> parameters;
  // If set, the module's last result is an i32 status that the caller does not
  // get: 0, or 1 + the index of the message of a check that failed. Reading a
  // result, or anything later computed from one, then throws that message.
  std::optional<std::vector<std::string>> failures = {};
  // Without these, they are read from the text.
  std::optional<ModuleFacts> facts = {};
};

// A compiled program that checks its arguments. Thread-safe.
class Executable {
 public:
  // With a device for each replica.
  Executable(std::vector<Device> devices, const Program& program,
             const XlaFlags& flags = {});
  Executable(const Device& device, const Program& program,
             const XlaFlags& flags = {})
      : Executable(std::vector{device}, program, flags) {}

  const std::vector<Device>& devices() const { return module_.devices(); }
  const Device& device() const { return module_.device(); }
  const std::vector<Parameter>& parameters() const { return parameters_; }
  size_t num_results() const {
    return results_.front().size() - (failures_ != nullptr);
  }
  const CompiledModule& module() const { return module_; }

  // Whether Execute would now return within microseconds.
  bool LaunchIsBrief() const {
    return is_tiny_ && device().client().launches().HasRoom();
  }

  // Starts the program and returns its results, which may not be ready yet.
  // Throws Error, before anything is donated, if an argument is wrong. Blocks,
  // calling `poll`, only while many earlier computations are unfinished.
  std::vector<Buffer> Execute(std::span<const Buffer> arguments,
                              const Poll& poll = {}) const;

  // The same with a list of arguments, and of results, for each replica. No
  // replica starts unless all can, and launches from several threads do not
  // mix.
  std::vector<std::vector<Buffer>> ExecuteReplicas(
      std::span<const std::vector<Buffer>> arguments,
      const Poll& poll = {}) const;

 private:
  void Prepare(size_t num_lists, const Poll& poll) const;
  void CheckArguments(size_t replica, std::span<const Buffer> arguments) const;
  void CheckDonations(std::span<const Buffer> arguments) const;
  void Launch(std::span<PJRT_Buffer* const> inputs,
              std::span<PJRT_Buffer*> outputs, std::span<Event> done) const;
  // Wraps a replica's outputs, and retires what it was donated.
  std::vector<Buffer> Finish(size_t replica, std::span<const Buffer> arguments,
                             std::span<PJRT_Buffer*> outputs, const Event& done,
                             CheckStatus::Ptr inherited) const;
  // `earlier`, and then the status of each argument.
  static CheckStatus::Ptr InheritedStatus(std::span<const Buffer> arguments,
                                          CheckStatus::Ptr earlier = nullptr);

  CompiledModule module_;
  std::vector<Parameter> parameters_;
  std::vector<size_t> donated_;
  std::vector<bool> may_alias_;  // By parameter: a result could reuse it.
  std::vector<std::vector<std::shared_ptr<const BufferSpec>>>
      results_;  // By replica.
  std::shared_ptr<const std::vector<std::string>> failures_;
  std::optional<LaunchGate> gate_;
  bool is_tiny_ = false;
  uint64_t host_bytes_needed_ = 0;
};

}  // namespace sgraph

#endif  // SGRAPH_CC_PJRT_SHIM_EXECUTE_EXECUTABLE_H_
