#ifndef SGRAPH_CC_PJRT_SHIM_BASE_HOST_MEMORY_H_
#define SGRAPH_CC_PJRT_SHIM_BASE_HOST_MEMORY_H_

#include <cstdint>

namespace sgraph {

// Linux grants any number of allocations that each fit, then kills the process
// that touches them all. So this throws Error for what can never fit.
void CheckFitsInHostMemory(uint64_t bytes);

}  // namespace sgraph

#endif  // SGRAPH_CC_PJRT_SHIM_BASE_HOST_MEMORY_H_
