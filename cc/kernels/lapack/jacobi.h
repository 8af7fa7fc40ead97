#ifndef SGRAPH_CC_KERNELS_LAPACK_JACOBI_H_
#define SGRAPH_CC_KERNELS_LAPACK_JACOBI_H_

#include <cstdint>

#include "cc/kernels/lapack/matrix.h"

// Jacobi's iterations, which beat LAPACK on tiny matrices. They work in double
// precision. They return false, with no result, for a matrix that they leave to
// LAPACK: one that is large, not finite, or has squares out of range.
namespace sgraph::kernels::lapack {

// As `DecomposeHermitian`.
template <typename T>
bool JacobiEigenvalues(const Matrix<T>& a, Real<T>* values,
                       const Matrix<T>& vectors);

// As `DecomposeSingular`. It also leaves a matrix that is nearly singular, or
// whose u has more columns than it has itself.
template <typename T>
bool JacobiSingularValues(const Matrix<T>& a, Real<T>* values,
                          const Matrix<T>& u, const Matrix<T>& v);

}  // namespace sgraph::kernels::lapack

#endif  // SGRAPH_CC_KERNELS_LAPACK_JACOBI_H_
