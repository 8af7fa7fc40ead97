#include "cc/pjrt_shim/compile/kernel_calls.h"

#include <algorithm>
#include <cstdlib>
#include <string>

#include "cc/kernels/catalog.h"
#include "cc/pjrt_shim/base/error.h"

namespace sgraph {

bool CallsKernels(const ModuleFacts& facts) {
  return std::ranges::any_of(facts.foreign_calls, kernels::FindKernel);
}

bool AreKernelsTurnedOff() {
  const char* variable = std::getenv("SGRAPH_KERNELS");
  const std::string state = variable ? variable : "";
  if (state == "off" || state == "0") return true;
  if (state.empty() || state == "on" || state == "1") return false;
  throw Error(ErrorCode::kInvalidArgument,
              "expected on or off for SGRAPH_KERNELS, got '" + state +
                  "'. Correct or unset that variable.");
}

}  // namespace sgraph
