#include "cc/kernels/lapack/triangular.h"

#include "cc/kernels/instruction_set.h"
#include "cc/kernels/lapack/substitution.h"
#include "cc/kernels/openblas/library.h"

namespace sgraph::kernels::lapack {
namespace {

// Up to these sizes, calling OpenBLAS costs more than it gains.
constexpr int64_t kLoopRows = 16, kLoopElements = 64;

// With its rows and columns in reverse order, an upper triangle is a lower one.
template <typename T>
void MakeLower(Matrix<T>& a, Triangle triangle, Matrix<T>& x) {
  if (triangle.is_lower) return;
  const int64_t n = a.rows;
  a = {&a(n - 1, n - 1), n, n, -a.row_stride, -a.column_stride};
  x = {&x(n - 1, 0), n, x.columns, -x.row_stride, x.column_stride};
}

template <typename T>
void ByLoops(Matrix<T> a, Triangle triangle, Matrix<T> x) {
  const int64_t n = a.rows;
  MakeLower(a, triangle, x);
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
void OfBlock(Matrix<T> a, Triangle triangle, Matrix<T> x) {
  if constexpr (kIsComplex<T>) {
    DivideByTriangle<T>(a, triangle, x);
  } else if (x.column_stride == 1) {
    MakeLower(a, triangle, x);
    SubstituteForward(BestInstructionSet(), a, triangle.is_unit, x);
  } else {
    constexpr int64_t kWidth = 48;
    T memory[kMaxSubstitutedRows * kWidth];
    for (int64_t j = 0; j < x.columns; j += kWidth) {
      const Matrix<T> part = x.Columns(j, std::min(kWidth, x.columns - j));
      const Matrix<T> copy = RowMajor(memory, part.rows, part.columns);
      Copy(part, copy);
      OfBlock(a, triangle, copy);
      Copy(copy, part);
    }
  }
}

// Most of the work is in products.
template <typename T>
void ByHalves(const Matrix<T>& a, Triangle triangle, const Matrix<T>& x) {
  const int64_t n = a.rows;
  if (n <= kMaxSubstitutedRows) return OfBlock(a, triangle, x);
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
  if (!kIsComplex<T> && x.columns > 1 && x.size() > 8)
    return ByHalves(a, triangle, x);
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
