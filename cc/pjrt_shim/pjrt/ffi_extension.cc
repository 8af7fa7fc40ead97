#include "cc/pjrt_shim/pjrt/ffi_extension.h"

#include <cstdint>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "cc/pjrt_shim/base/error.h"
#include "cc/pjrt_shim/base/fork_guard.h"

namespace sgraph {
namespace {

// The ABI of xla/pjrt/c/pjrt_c_api_ffi_extension.h, which no wheel has.
struct RegisterArgs {
  size_t struct_size;
  const char* target;
  size_t target_size;
  XLA_FFI_Handler* handler;
  const char* platform;
  size_t platform_size;
  uint32_t traits;
};

struct FfiExtension {
  PJRT_Extension_Base base;
  void* register_type;
  void* add_user_data;
  PJRT_Error* (*register_handler)(RegisterArgs*);
};

constexpr std::string_view kCpu = "Host";

std::mutex mutex;  // Guards Registered().

// Each plugin's extension, and a target.
std::set<std::pair<const void*, std::string>>& Registered() {
  static auto& all = *new std::set<std::pair<const void*, std::string>>;
  return all;
}

}  // namespace

void RegisterCpuHandler(const Plugin& plugin, std::string_view target,
                        XLA_FFI_Handler* handler) {
  CheckNotForked();  // The parent may have held the mutex.
  const PJRT_Extension_Base* base = plugin.Extension(PJRT_Extension_Type_FFI);
  auto* extension = reinterpret_cast<const FfiExtension*>(base);
  if (!base || base->struct_size < sizeof(FfiExtension) ||
      !extension->register_handler) {
    throw Error(ErrorCode::kPlugin,
                "this program calls " + std::string(target) +
                    ", but the plugin has no FFI extension to register it "
                    "with. Remove that call, or use the default CPU plugin.");
  }
  std::lock_guard lock(mutex);
  if (Registered().contains({base, std::string(target)})) return;
  RegisterArgs args{PJRT_STRUCT_SIZE(RegisterArgs, traits),
                    target.data(),
                    target.size(),
                    handler,
                    kCpu.data(),
                    kCpu.size(),
                    0};
  if (PJRT_Error* error = extension->register_handler(&args))
    throw plugin.TakeError(error, "PJRT_FFI_Register_Handler");
  Registered().emplace(base, target);
}

bool HasCpuHandler(const Plugin& plugin, std::string_view target) {
  CheckNotForked();
  std::lock_guard lock(mutex);
  return Registered().contains(
      {plugin.Extension(PJRT_Extension_Type_FFI), std::string(target)});
}

}  // namespace sgraph
