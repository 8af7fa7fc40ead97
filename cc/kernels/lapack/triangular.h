#ifndef SGRAPH_CC_KERNELS_LAPACK_TRIANGULAR_H_
#define SGRAPH_CC_KERNELS_LAPACK_TRIANGULAR_H_

#include "cc/kernels/lapack/blas.h"
#include "cc/kernels/lapack/matrix.h"
#include "cc/kernels/workers.h"

namespace sgraph::kernels::lapack {

// x = inverse(a) x, on this thread. It reads only that triangle of `a`.
template <typename T>
void Substitute(const Matrix<T>& a, Triangle triangle, const Matrix<T>& x);

// The groups of columns in which to solve for `x`.
template <typename T>
Pieces RightSides(const Matrix<T>& x) {
  return Pieces(x.columns, kProductWork<T> * x.size() * x.rows, 128);
}

// x = inverse(a) b
template <typename T>
void SolveTriangular(const Workers& workers, const Matrix<T>& a,
                     Triangle triangle, const Matrix<T>& b,
                     const Matrix<T>& x) {
  RightSides(x).ForEach(workers, [&](int64_t first, int64_t count) {
    Copy(b.Columns(first, count), x.Columns(first, count));
    Substitute(a, triangle, x.Columns(first, count));
  });
}

}  // namespace sgraph::kernels::lapack

#endif  // SGRAPH_CC_KERNELS_LAPACK_TRIANGULAR_H_
