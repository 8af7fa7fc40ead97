#ifndef SGRAPH_CC_KERNELS_CATALOG_H_
#define SGRAPH_CC_KERNELS_CATALOG_H_

#include <string_view>

#include "cc/kernels/call.h"

namespace sgraph::kernels {

// The kernel for the foreign call `name`, or null.
const Kernel* FindKernel(std::string_view name);

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_CATALOG_H_
