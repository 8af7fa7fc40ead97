#ifndef SGRAPH_CC_KERNELS_HANDLER_H_
#define SGRAPH_CC_KERNELS_HANDLER_H_

#include "xla/ffi/api/c_api.h"

namespace sgraph::kernels {

// Serves the custom calls of all kernels, on the threads of XLA's own pool.
// The attribute `kernel` names one, and all others are arrays of i64. If there
// is a `max_instruction_set`, no wider one is used.
XLA_FFI_Error* HandleKernelCall(XLA_FFI_CallFrame* frame);

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_HANDLER_H_
