#ifndef SGRAPH_CC_PJRT_SHIM_COMPILE_KERNEL_CALLS_H_
#define SGRAPH_CC_PJRT_SHIM_COMPILE_KERNEL_CALLS_H_

#include "cc/pjrt_shim/compile/module_facts.h"

namespace sgraph {

// Whether a module calls any kernel of cc/kernels.
bool CallsKernels(const ModuleFacts& facts);

// Whether SGRAPH_KERNELS is off. Throws Error unless it is on, off or unset.
bool AreKernelsTurnedOff();

}  // namespace sgraph

#endif  // SGRAPH_CC_PJRT_SHIM_COMPILE_KERNEL_CALLS_H_
