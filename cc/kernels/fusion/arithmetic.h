#ifndef SGRAPH_CC_KERNELS_FUSION_ARITHMETIC_H_
#define SGRAPH_CC_KERNELS_FUSION_ARITHMETIC_H_

#include "cc/kernels/fusion/operation.h"
#include "cc/kernels/instruction_set.h"
#include "cc/pjrt_shim/base/tensor_type.h"

namespace sgraph::kernels {

// The exactly rounded operations, on i32, i64, f32 and f64. A shift is by less
// than the width. The maximum and minimum of a NaN are NaN.
Elementwise FindArithmetic(Operation operation, DType dtype,
                           InstructionSet set);

// Among those four dtypes, but not from floats to integers; from u32 to i64;
// between half precision and f32; and between narrow integers and i32, or from
// them to f32. Integers wrap around.
Elementwise FindConversion(DType from, DType to, InstructionSet set);

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_FUSION_ARITHMETIC_H_
