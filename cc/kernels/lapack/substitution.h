#ifndef SGRAPH_CC_KERNELS_LAPACK_SUBSTITUTION_H_
#define SGRAPH_CC_KERNELS_LAPACK_SUBSTITUTION_H_

#include <cstdint>

#include "cc/kernels/instruction_set.h"
#include "cc/kernels/lapack/matrix.h"

namespace sgraph::kernels::lapack {

inline constexpr int64_t kMaxSubstitutedRows = 96;

// x = inverse(a) x for real numbers, a small lower triangle and contiguous rows
// of x. Other strides may be negative. It is about twice as fast as OpenBLAS's
// trsm at these sizes, and truly divides.
template <typename T>
void SubstituteForward(InstructionSet set, const Matrix<T>& a, bool is_unit,
                       const Matrix<T>& x);

}  // namespace sgraph::kernels::lapack

#endif  // SGRAPH_CC_KERNELS_LAPACK_SUBSTITUTION_H_
