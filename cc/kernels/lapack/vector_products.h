#ifndef SGRAPH_CC_KERNELS_LAPACK_VECTOR_PRODUCTS_H_
#define SGRAPH_CC_KERNELS_LAPACK_VECTOR_PRODUCTS_H_

#include "cc/kernels/instruction_set.h"
#include "cc/kernels/lapack/matrix.h"

// Products of a column-major matrix and contiguous vectors. Unlike those of
// BLAS, they cost little to call and take no lock.
namespace sgraph::kernels::lapack {

template <typename T>
struct VectorProducts {
  // out = adjoint(x) a. Long sums are pairwise.
  void (*project)(const T* x, const Matrix<T>& a, T* out);

  // a -= x transpose(y)
  void (*subtract_outer)(const T* x, const T* y, const Matrix<T>& a);

  // Adds to y the product of x with some first columns of a Hermitian matrix,
  // and with their mirror images. `a` is those columns, and is read once, from
  // the diagonal down.
  void (*add_hermitian)(const Matrix<T>& a, const T* x, T* y);

  static VectorProducts For(InstructionSet set);

  // OpenBLAS chooses its instructions for the machine too.
  static const VectorProducts& Best() {
    static const VectorProducts best = For(BestInstructionSet());
    return best;
  }
};

}  // namespace sgraph::kernels::lapack

#endif  // SGRAPH_CC_KERNELS_LAPACK_VECTOR_PRODUCTS_H_
