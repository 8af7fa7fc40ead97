#ifndef SGRAPH_CC_PJRT_SHIM_PJRT_PLUGIN_H_
#define SGRAPH_CC_PJRT_SHIM_PJRT_PLUGIN_H_

#include <cstddef>
#include <memory>
#include <string>
#include <utility>

#include "cc/pjrt_shim/base/error.h"
#include "cc/pjrt_shim/base/fork_guard.h"
#include "xla/pjrt/c/pjrt_c_api.h"

// The one way to call PJRT. Zeroes `args`, sets its struct_size, runs the
// given assignments to it, calls PJRT_<Name>, throws its error as an Error,
// and returns `args` with the outputs:
//
//   SGRAPH_PJRT(plugin, Event_IsReady, args.event = event).is_ready
#define SGRAPH_PJRT(plugin, Name, ...)                                       \
  (plugin).Call<PJRT_##Name##_Args>(                                         \
      &PJRT_Api::PJRT_##Name, "PJRT_" #Name, PJRT_##Name##_Args_STRUCT_SIZE, \
      [&]([[maybe_unused]] PJRT_##Name##_Args& args) { __VA_ARGS__; })

namespace sgraph {

// An initialised PJRT plugin. PJRT has no way to unload one, so this is a
// plain value that stays valid until the process ends.
class Plugin {
 public:
  // The oldest minor API version that has every function this library calls.
  static constexpr int kMinMinorVersion = 64;

  // Both throw Error if the plugin is missing or incompatible.
  static Plugin Load(const std::string& path);
  static Plugin FromApi(const PJRT_Api* api, const std::string& name);

  // {major, minor}
  std::pair<int, int> api_version() const;

  // Tells builds of the plugin apart, by the file that was loaded. Empty if
  // there is no such file.
  const std::string& build() const;

  bool operator==(const Plugin&) const = default;

  // Null if the plugin lacks it.
  const PJRT_Extension_Base* Extension(PJRT_Extension_Type type) const;

  // Use SGRAPH_PJRT instead.
  template <typename Args, typename Function, typename Fill>
  Args Call(Function* PJRT_Api::* member, const char* name, size_t size,
            Fill fill) const {
    CheckNotForked();
    Args args{};
    args.struct_size = size;
    fill(args);
    if (api_->*member == nullptr) ThrowUnimplemented(name);
    if (PJRT_Error* error = (api_->*member)(&args))
      throw TakeError(error, name);
    return args;
  }

  // Converts and destroys `error`.
  Error TakeError(PJRT_Error* error, const char* context) const;

  // Destroy a PJRT object, ignoring failure. A forked child leaks it instead.
  void operator()(
      PJRT_AsyncHostToDeviceTransferManager* manager) const noexcept;
  void operator()(PJRT_Buffer* buffer) const noexcept;
  void operator()(PJRT_Client* client) const noexcept;
  void operator()(PJRT_Event* event) const noexcept;
  void operator()(PJRT_Executable* executable) const noexcept;
  void operator()(PJRT_LoadedExecutable* executable) const noexcept;

  // That of some code in the plugin's shared library.
  const void* address() const {
    return reinterpret_cast<void*>(api_->PJRT_Client_Create);
  }

 private:
  explicit Plugin(const PJRT_Api* api) : api_(api) {}
  [[noreturn]] static void ThrowUnimplemented(const char* name);

  const PJRT_Api* api_;
};

// Owns one PJRT object; the plugin is its deleter.
template <typename T>
using Owned = std::unique_ptr<T, Plugin>;

// dlopen hangs on a pipe, and crashes on a library that a download cut short.
bool IsUnsafeToOpen(const std::string& path);

// Keeps XLA's log off stderr, unless the user set TF_CPP_MIN_LOG_LEVEL. XLA
// reads that variable once, while it starts, so child processes and other
// libraries need not see it.
class ScopedQuietStart {
 public:
  ScopedQuietStart();
  ~ScopedQuietStart();
  ScopedQuietStart(const ScopedQuietStart&) = delete;
  ScopedQuietStart& operator=(const ScopedQuietStart&) = delete;

 private:
  bool changed_;
};

}  // namespace sgraph

#endif  // SGRAPH_CC_PJRT_SHIM_PJRT_PLUGIN_H_
