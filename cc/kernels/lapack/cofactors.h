#ifndef SGRAPH_CC_KERNELS_LAPACK_COFACTORS_H_
#define SGRAPH_CC_KERNELS_LAPACK_COFACTORS_H_

#include "cc/kernels/lapack/matrix.h"
#include "cc/kernels/workers.h"

namespace sgraph::kernels::lapack {

// The derivative of the determinant by each element, at any rank. All are NaN
// if an element is not finite. Neither has gaps, and `out` is row-major.
template <typename T>
void Cofactors(const Workers& workers, const Matrix<T>& a,
               const Matrix<T>& out);

}  // namespace sgraph::kernels::lapack

#endif  // SGRAPH_CC_KERNELS_LAPACK_COFACTORS_H_
