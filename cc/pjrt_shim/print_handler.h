#ifndef SGRAPH_CC_PJRT_SHIM_PRINT_HANDLER_H_
#define SGRAPH_CC_PJRT_SHIM_PRINT_HANDLER_H_

#include <functional>
#include <string_view>

#include "cc/pjrt_shim/base/printout.h"
#include "cc/pjrt_shim/pjrt/client.h"

// Serves the custom call that sgraph.debug.print lowers to:
//
//   %new_status = stablehlo.custom_call @sgraph.print(%status, %lanes, %x)
//
// `%lanes` holds a bool for each position along the first axes of `%x`. Each
// part of `%x` whose bool is true is printed, under the attribute `label`. The
// status, an i32, passes through and so keeps prints in order.
namespace sgraph {

inline constexpr std::string_view kPrintCall = "sgraph.print";

// Runs on XLA's threads or inside a launch, perhaps several times at once. The
// program waits for it, and fails if it throws.
using PrintSink = std::function<void(Printout)>;

// Sends what all programs print to `sink`; if that is empty, to stdout, as at
// first.
void SetPrintSink(PrintSink sink);

// Registers the handler. Throws Error if `client` cannot print.
void PrepareToPrint(const Client& client);

// Whether PrepareToPrint has succeeded.
bool AnyProgramPrints();

}  // namespace sgraph

#endif  // SGRAPH_CC_PJRT_SHIM_PRINT_HANDLER_H_
