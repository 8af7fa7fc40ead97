#ifndef SGRAPH_CC_KERNELS_LAPACK_CHOLESKY_H_
#define SGRAPH_CC_KERNELS_LAPACK_CHOLESKY_H_

#include "cc/kernels/lapack/matrix.h"
#include "cc/kernels/workers.h"

namespace sgraph::kernels::lapack {

// a = l adjoint(l), from the lower triangle of `a`. `l` has the layout of `a`,
// and is zero above its diagonal. Its triangle is NaN unless `a` is positive
// definite.
template <typename T>
void FactorCholesky(const Workers& workers, const Matrix<T>& a,
                    const Matrix<T>& l);

}  // namespace sgraph::kernels::lapack

#endif  // SGRAPH_CC_KERNELS_LAPACK_CHOLESKY_H_
