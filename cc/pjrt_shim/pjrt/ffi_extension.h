#ifndef SGRAPH_CC_PJRT_SHIM_PJRT_FFI_EXTENSION_H_
#define SGRAPH_CC_PJRT_SHIM_PJRT_FFI_EXTENSION_H_

#include <string_view>

#include "cc/pjrt_shim/pjrt/plugin.h"
#include "xla/ffi/api/c_api.h"

namespace sgraph {

// Makes `handler` serve the CPU's custom calls to `target`, in every program
// that `plugin` compiles from now on. Repeating a call does nothing. Throws
// Error if the plugin takes no handlers.
void RegisterCpuHandler(const Plugin& plugin, std::string_view target,
                        XLA_FFI_Handler* handler);

// Whether RegisterCpuHandler has been given one.
bool HasCpuHandler(const Plugin& plugin, std::string_view target);

}  // namespace sgraph

#endif  // SGRAPH_CC_PJRT_SHIM_PJRT_FFI_EXTENSION_H_
