#ifndef SGRAPH_CC_KERNELS_LAPACK_LU_H_
#define SGRAPH_CC_KERNELS_LAPACK_LU_H_

#include <cstdint>

#include "cc/kernels/lapack/matrix.h"
#include "cc/kernels/workers.h"

// Gaussian elimination with partial pivoting, of square matrices.
namespace sgraph::kernels::lapack {

// a[rows] = L U. The row-major `lu` gets U, and L below its diagonal of ones.
// A singular matrix has finite factors. Returns the sign of the permutation.
template <typename T>
int FactorLu(const Workers& workers, const Matrix<T>& a, const Matrix<T>& lu,
             int32_t* rows);

// x = inverse(a) b, or inverse(transpose(a)) b, from the factors of a.
template <typename T>
void SolveLu(const Workers& workers, const Matrix<T>& lu, const int32_t* rows,
             bool transposed, const Matrix<T>& b, const Matrix<T>& x);

// x = inverse(a), from the factors of a.
template <typename T>
void InvertLu(const Workers& workers, const Matrix<T>& lu, const int32_t* rows,
              const Matrix<T>& x);

}  // namespace sgraph::kernels::lapack

#endif  // SGRAPH_CC_KERNELS_LAPACK_LU_H_
