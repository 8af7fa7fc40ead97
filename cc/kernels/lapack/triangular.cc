#include "cc/kernels/lapack/triangular.h"

#include "cc/kernels/openblas/library.h"

namespace sgraph::kernels::lapack {
namespace {

// Up to these sizes, calling OpenBLAS costs more than it gains.
constexpr int64_t kLoopRows = 16, kLoopElements = 64;
// trsm is slower than gemm, so it gets only blocks of up to this many rows.
constexpr int64_t kBlock = 64;

template <typename T>
void ByLoops(Matrix<T> a, Triangle triangle, Matrix<T> x) {
  const int64_t n = a.rows;
  if (!triangle.is_lower) {
    a = {&a(n - 1, n - 1), n, n, -a.row_stride, -a.column_stride};
    x = {&x(n - 1, 0), n, x.columns, -x.row_stride, x.column_stride};
  }
  for (int64_t i = 0; i < n; ++i) {
    for (int64_t column = 0; column < x.columns; ++column) {
      T rest = x(i, column);
      for (int64_t j = 0; j < i; ++j) rest -= a(i, j) * x(j, column);
      x(i, column) = triangle.is_unit ? rest : rest / a(i, i);
    }
  }
}

template <typename T>
void ByVectors(const Matrix<T>& a, Triangle triangle, const Matrix<T>& x) {
  static const openblas::Routine<T> trsv("trsv");
  trsv(triangle.is_lower == a.is_column_major() ? 'L' : 'U', Factor(a).op(),
       triangle.is_unit ? 'U' : 'N', a.rows, a.data, a.leading_dimension(),
       x.data, x.row_stride);
}

template <typename T>
void ByHalves(const Matrix<T>& a, Triangle triangle, const Matrix<T>& x) {
  const int64_t n = a.rows;
  if (n <= kBlock) return DivideByTriangle<T>(a, triangle, x);
  const int64_t size = RoundUp(n / 2, 16), rest = n - size;
  const int64_t first = triangle.is_lower ? 0 : rest;
  const int64_t second = triangle.is_lower ? size : 0;
  ByHalves(a.Block(first, first, size, size), triangle, x.Rows(first, size));
  Multiply<T>(-1, a.Block(second, first, rest, size), x.Rows(first, size), 1,
              x.Rows(second, rest));
  ByHalves(a.Block(second, second, rest, rest), triangle, x.Rows(second, rest));
}

}  // namespace

template <typename T>
void Substitute(const Matrix<T>& a, Triangle triangle, const Matrix<T>& x) {
  if (x.size() == 0) return;
  if ((x.rows <= kLoopRows && x.size() <= kLoopElements) ||
      !(triangle.is_unit || IsDiagonalModerate(a)))
    return ByLoops(a, triangle, x);
  if (x.columns == 1) return ByVectors(a, triangle, x);
  ByHalves(a, triangle, x);
}

#define INSTANTIATE(T) \
  template void Substitute(const Matrix<T>&, Triangle, const Matrix<T>&);
SGRAPH_FOR_MATRIX_TYPES(INSTANTIATE)

}  // namespace sgraph::kernels::lapack
