#include "cc/pjrt_shim/compile/foreign_calls.h"

#include "cc/kernels/catalog.h"
#include "cc/kernels/handler.h"
#include "cc/pjrt_shim/base/error.h"
#include "cc/pjrt_shim/pjrt/ffi_extension.h"
#include "cc/pjrt_shim/print_handler.h"

namespace sgraph {

bool HasForeignCall(const Client& client, const std::string& name) {
  if (!client.is_cpu()) return false;
  if (const kernels::Kernel* kernel = kernels::FindKernel(name)) {
    return client.plugin().Extension(PJRT_Extension_Type_FFI) &&
           (!kernel->is_available || kernel->is_available());
  }
  return name == kPrintCall || HasCpuHandler(client.plugin(), name);
}

void PrepareForeignCalls(const Client& client,
                         std::span<const std::string> names) {
  for (const std::string& name : names) {
    if (name == kPrintCall) PrepareToPrint(client);
    if (HasForeignCall(client, name)) {
      if (kernels::FindKernel(name))
        RegisterCpuHandler(client.plugin(), name, kernels::HandleKernelCall);
      continue;
    }
    throw Error(ErrorCode::kPlugin,
                "this program calls the foreign function '" + name +
                    "', which this host does not have on " + client.platform() +
                    ". Run it with the SGraph that made it, or register that "
                    "function's handler first.");
  }
}

}  // namespace sgraph
