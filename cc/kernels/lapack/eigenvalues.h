#ifndef SGRAPH_CC_KERNELS_LAPACK_EIGENVALUES_H_
#define SGRAPH_CC_KERNELS_LAPACK_EIGENVALUES_H_

#include "cc/kernels/lapack/matrix.h"
#include "cc/kernels/workers.h"

namespace sgraph::kernels::lapack {

// LAPACK counts its working memory, up to 3 n^2 elements, in 32 bits.
inline constexpr int64_t kMaxSpectrum = 26000;

// The ascending eigenvalues of the Hermitian matrix with the lower triangle of
// `a`, and its eigenvectors, unless `vectors` has no columns. All are NaN if
// that triangle is not finite.
template <typename T>
void DecomposeHermitian(const Workers& workers, const Matrix<T>& a,
                        Real<T>* values, const Matrix<T>& vectors);

}  // namespace sgraph::kernels::lapack

#endif  // SGRAPH_CC_KERNELS_LAPACK_EIGENVALUES_H_
