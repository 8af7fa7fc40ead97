#ifndef SGRAPH_CC_KERNELS_LAPACK_QR_H_
#define SGRAPH_CC_KERNELS_LAPACK_QR_H_

#include "cc/kernels/lapack/matrix.h"
#include "cc/kernels/workers.h"

namespace sgraph::kernels::lapack {

// a = q r, with LAPACK's signs. For an m by n matrix, r has min(m, n) rows, and
// q has from that many columns to m; or none, and then it is not computed.
template <typename T>
void FactorQr(const Workers& workers, const Matrix<T>& a, const Matrix<T>& q,
              const Matrix<T>& r);

}  // namespace sgraph::kernels::lapack

#endif  // SGRAPH_CC_KERNELS_LAPACK_QR_H_
