#ifndef SGRAPH_CC_KERNELS_LAPACK_SINGULAR_VALUES_H_
#define SGRAPH_CC_KERNELS_LAPACK_SINGULAR_VALUES_H_

#include "cc/kernels/lapack/matrix.h"
#include "cc/kernels/workers.h"

namespace sgraph::kernels::lapack {

// a = u diag(values) adjoint(v) with descending values, for an m by n matrix
// with m >= n. u has from n to m columns; or neither u nor v has any. All are
// NaN if `a` is not finite.
template <typename T>
void DecomposeSingular(const Workers& workers, const Matrix<T>& a,
                       Real<T>* values, const Matrix<T>& u, const Matrix<T>& v);

}  // namespace sgraph::kernels::lapack

#endif  // SGRAPH_CC_KERNELS_LAPACK_SINGULAR_VALUES_H_
