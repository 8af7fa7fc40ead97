#ifndef SGRAPH_CC_KERNELS_LAPACK_BLAS_H_
#define SGRAPH_CC_KERNELS_LAPACK_BLAS_H_

#include <cstdint>
#include <type_traits>

#include "cc/kernels/lapack/matrix.h"
#include "cc/kernels/openblas/library.h"

// BLAS for views of either layout.
namespace sgraph::kernels::lapack {

// A matrix as a factor, which may stand for its conjugate.
template <typename T>
struct Factor : Matrix<T> {
  Factor(const Matrix<T>& a, bool conjugated = false)
      : Matrix<T>(a), is_conjugated(conjugated && kIsComplex<T>) {}

  Factor Transposed() const { return {Matrix<T>::Transposed(), is_conjugated}; }
  // What BLAS must do to the column-major matrix that it sees.
  char op() const {
    return "NTRC"[!this->is_column_major() + 2 * is_conjugated];
  }

  bool is_conjugated;
};

template <typename T>
Factor<T> Adjoint(const Matrix<T>& a) {
  return {a.Transposed(), true};
}

struct Triangle {
  bool is_lower;
  // The diagonal is taken for ones, and is not read.
  bool is_unit = false;

  Triangle Transposed() const { return {!is_lower, is_unit}; }
};

template <typename T>
using Given = std::type_identity_t<T>;

// c = alpha a b + beta c. If beta is 0, c is not read.
template <typename T>
void Multiply(Given<T> alpha, Given<Factor<T>> a, Given<Factor<T>> b,
              Given<T> beta, const Matrix<T>& c) {
  static const openblas::Routine<T> gemm("gemm");
  if (c.size() == 0) return;
  if (!c.is_column_major())
    return Multiply(alpha, b.Transposed(), a.Transposed(), beta,
                    c.Transposed());
  gemm(a.op(), b.op(), c.rows, c.columns, a.columns, alpha, a.data,
       a.leading_dimension(), b.data, b.leading_dimension(), beta, c.data,
       c.leading_dimension());
}

// c = a b, on all the workers.
template <typename T>
void Multiply(const Workers& workers, Given<Factor<T>> a, const Matrix<T>& b,
              const Matrix<T>& c) {
  Pieces(c.columns, kProductWork<T> * c.size() * b.rows, 128)
      .ForEach(workers, [&](int64_t first, int64_t count) {
        Multiply<T>(1, a, b.Columns(first, count), 0, c.Columns(first, count));
      });
}

// Calls trsm or trmm, with the triangle of `a` to the left of `b`.
template <typename T>
void CallWithTriangle(const openblas::Routine<T>& routine, Factor<T> a,
                      Triangle triangle, Matrix<T> b) {
  if (b.size() == 0) return;
  const bool is_left = b.is_column_major();
  if (!is_left) {
    a = a.Transposed();
    b = b.Transposed();
    triangle = triangle.Transposed();
  }
  routine(is_left ? 'L' : 'R',
          triangle.is_lower == a.is_column_major() ? 'L' : 'U', a.op(),
          triangle.is_unit ? 'U' : 'N', b.rows, b.columns, T(1), a.data,
          a.leading_dimension(), b.data, b.leading_dimension());
}

// b = inverse(a) b
template <typename T>
void DivideByTriangle(Given<Factor<T>> a, Triangle triangle,
                      const Matrix<T>& b) {
  static const openblas::Routine<T> trsm("trsm");
  CallWithTriangle(trsm, a, triangle, b);
}

// b = a b
template <typename T>
void MultiplyByTriangle(Given<Factor<T>> a, Triangle triangle,
                        const Matrix<T>& b) {
  static const openblas::Routine<T> trmm("trmm");
  CallWithTriangle(trmm, a, triangle, b);
}

}  // namespace sgraph::kernels::lapack

#endif  // SGRAPH_CC_KERNELS_LAPACK_BLAS_H_
