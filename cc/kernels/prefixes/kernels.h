#ifndef SGRAPH_CC_KERNELS_PREFIXES_KERNELS_H_
#define SGRAPH_CC_KERNELS_PREFIXES_KERNELS_H_

#include <span>

#include "cc/kernels/call.h"

namespace sgraph::kernels {

std::span<const Kernel> PrefixKernels();

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_PREFIXES_KERNELS_H_
