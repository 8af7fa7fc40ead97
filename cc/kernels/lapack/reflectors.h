#ifndef SGRAPH_CC_KERNELS_LAPACK_REFLECTORS_H_
#define SGRAPH_CC_KERNELS_LAPACK_REFLECTORS_H_

#include <cstdint>

#include "cc/kernels/lapack/matrix.h"
#include "cc/kernels/workers.h"

namespace sgraph::kernels::lapack {

// A unitary Q as a product of Householder reflections, in panels of the form
// I - V T adjoint(V). It refers to the column-major matrix whose elements below
// the diagonal are the vectors, and overwrites some above.
template <typename T>
class Reflectors {
 public:
  // From LAPACK's vectors and scales.
  Reflectors(const Workers& workers, const Matrix<T>& vectors, const T* scales);

  // Factors a = Q r. `r` has as many rows as there are reflections.
  Reflectors(const Workers& workers, const Matrix<T>& a, const Matrix<T>& r);

  // c = Q c. From `filled_rows` on, the rows of c must be zero.
  void Apply(const Matrix<T>& c, int64_t filled_rows) const;

  // The first columns of Q: none, or at least one for each reflection.
  void Form(const Matrix<T>& q) const;

 private:
  Reflectors(const Workers& workers, const Matrix<T>& vectors);

  int64_t count() const { return vectors_.columns; }
  // Those of the panel that starts in this column.
  Matrix<T> V(int64_t start) const;
  Matrix<T> Triangular(int64_t start) const;

  void FactorUnblocked(const Matrix<T>& a, const Matrix<T>& r,
                       const Matrix<T>& scales) const;
  void FactorPanel(int64_t start, const Matrix<T>& r) const;
  void ExtendTriangular(const Matrix<T>& v, const Matrix<T>& t,
                        int64_t first) const;
  void ApplyBlock(const Matrix<T>& v, const Matrix<T>& t, bool is_adjoint,
                  const Matrix<T>& c, int64_t filled_rows) const;
  void ApplyUnblocked(const Matrix<T>& c, bool is_identity) const;
  Pieces Columns(const Matrix<T>& c) const;

  const Workers& workers_;
  Matrix<T> vectors_;
  int64_t panel_;  // 1 for a small matrix.
  Workspace<T> triangles_;
};

}  // namespace sgraph::kernels::lapack

#endif  // SGRAPH_CC_KERNELS_LAPACK_REFLECTORS_H_
