#ifndef SGRAPH_CC_KERNELS_PREFIXES_CUMULATIVE_H_
#define SGRAPH_CC_KERNELS_PREFIXES_CUMULATIVE_H_

#include "cc/kernels/call.h"

namespace sgraph::kernels {

// Gives the running results of `operation`, which is a `Combiner`, along
// `axis`; from its end if `reverse`. The dtype has 32 or 64 bits, and a sum may
// be complex. The result may be in the operand's memory.
void Cumulative(const Call& call);

// Modules store the numbers.
enum class Combiner { kSum = 0, kProduct = 1, kMaximum = 2, kMinimum = 3 };

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_PREFIXES_CUMULATIVE_H_
