#ifndef SGRAPH_CC_KERNELS_LAPACK_DETERMINANT_H_
#define SGRAPH_CC_KERNELS_LAPACK_DETERMINANT_H_

#include "cc/kernels/lapack/matrix.h"
#include "cc/kernels/workers.h"

namespace sgraph::kernels::lapack {

// It overflows or underflows only if the result does, not a partial product.
template <typename T>
T Determinant(const Workers& workers, const Matrix<T>& a);

}  // namespace sgraph::kernels::lapack

#endif  // SGRAPH_CC_KERNELS_LAPACK_DETERMINANT_H_
