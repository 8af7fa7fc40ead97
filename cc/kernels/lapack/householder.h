#ifndef SGRAPH_CC_KERNELS_LAPACK_HOUSEHOLDER_H_
#define SGRAPH_CC_KERNELS_LAPACK_HOUSEHOLDER_H_

#include "cc/kernels/lapack/matrix.h"
#include "cc/kernels/workers.h"

// Householder reflections, I - scale v adjoint(v), and the two products that
// apply them. `v` is column-major. Long columns are split over the workers.
namespace sgraph::kernels::lapack {

// w = adjoint(v) c. Long sums are pairwise, which keeps tall factors
// orthogonal.
template <typename T>
void Project(const Workers& workers, const Matrix<T>& v, const Matrix<T>& c,
             const Matrix<T>& w);

// c -= v w
template <typename T>
void SubtractProduct(const Workers& workers, const Matrix<T>& v,
                     const Matrix<T>& w, const Matrix<T>& c);

// Applies one reflection to the column-major `c`.
template <typename T>
void Reflect(const Workers& workers, const Matrix<T>& v, T scale,
             const Matrix<T>& c);

template <typename T>
struct Reflection {
  T scale;
  Real<T> head;
};

// Replaces the column `x` with the v, of first element 1, whose reflection
// takes (head, 0, 0, ...) to x. The signs are LAPACK's.
template <typename T>
Reflection<T> MakeReflection(const Workers& workers, const Matrix<T>& x);

}  // namespace sgraph::kernels::lapack

#endif  // SGRAPH_CC_KERNELS_LAPACK_HOUSEHOLDER_H_
