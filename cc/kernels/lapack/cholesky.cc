#include "cc/kernels/lapack/cholesky.h"

#include <cmath>

#include "cc/kernels/lapack/blas.h"
#include "cc/kernels/lapack/panels.h"
#include "cc/kernels/lapack/pieces.h"
#include "cc/kernels/lapack/triangular.h"
#include "cc/kernels/openblas/library.h"

namespace sgraph::kernels::lapack {
namespace {

constexpr int64_t kLoopSize = 20;

int64_t PanelWidth(int64_t n) {
  return n <= 128 ? n : n <= 400 ? 32 : n <= 1200 ? 64 : 96;
}

// Each way leaves an element on the diagonal that is not positive if it fails.
template <typename T>
void ByLoops(const Matrix<T> a, const Matrix<T> l) {
  for (int64_t j = 0; j < a.rows; ++j) {
    Real<T> square = std::real(a(j, j));
    for (int64_t k = 0; k < j; ++k) square -= Squared(l(j, k));
    const Real<T> root = std::sqrt(square);
    l(j, j) = root;
    for (int64_t i = j + 1; i < a.rows; ++i) {
      T rest = a(i, j);
      for (int64_t k = 0; k < j; ++k) rest -= l(i, k) * Conj(l(j, k));
      l(i, j) = rest / root;
      l(j, i) = 0;
    }
  }
}

// Seen as column-major, a row-major matrix is its conjugate, stored above the
// diagonal.
template <typename T>
char StoredTriangle(const Matrix<T>& a) {
  return a.is_column_major() ? 'L' : 'U';
}

template <typename T>
void FactorBlock(const Matrix<T>& a) {
  static const openblas::Routine<T> potrf("potrf");
  int32_t info;
  potrf(StoredTriangle(a), a.rows, a.data, a.leading_dimension(), &info);
  if (info != 0) a(0, 0) = NAN;
}

// The lower triangle of c, less that of l adjoint(l).
template <typename T>
void SubtractGram(const Matrix<T>& l, const Matrix<T>& c) {
  static const openblas::Routine<T> herk("syrk", "herk");
  herk(StoredTriangle(c),
       c.is_column_major() ? 'N'
       : kIsComplex<T>     ? 'C'
                           : 'T',
       c.rows, l.columns, Real<T>(-1), l.data, l.leading_dimension(),
       Real<T>(1), c.data, c.leading_dimension());
}

template <typename T>
void ByPanels(const Workers& workers, const Matrix<T>& a) {
  const int64_t n = a.rows;
  const auto factor = [&](int64_t k, int64_t width) {
    const Matrix<T> corner = a.Block(k, k, width, width);
    FactorBlock(corner);
    const Matrix<T> below = a.Columns(k, width).RowsFrom(k + width);
    if constexpr (kIsComplex<T>) {
      DivideByTriangle<T>({corner, true}, {.is_lower = true},
                          below.Transposed());
    } else {
      Substitute(corner, {.is_lower = true}, below.Transposed());
    }
  };
  const auto update = [&](int64_t k, int64_t width, int64_t first,
                          int64_t count) {
    const Matrix<T> l = a.Columns(k, width), part = a.Columns(first, count);
    SubtractGram(l.Rows(first, count), part.Rows(first, count));
    Multiply<T>(-1, l.RowsFrom(first + count), Adjoint(l.Rows(first, count)), 1,
                part.RowsFrom(first + count));
  };
  Panels{n,      n,     PanelWidth(n), kProductWork<T> * a.size() * n / 2,
         factor, update}
      .Run(workers);
}

template <typename T>
void CopyLowerTriangle(const Workers& workers, const Matrix<T>& a,
                       const Matrix<T>& l) {
  const int64_t n = a.rows;
  Pieces(n, a.size() * kElementWork<T>, 128)
      .ForEach(workers, [&](int64_t first, int64_t count) {
        for (int64_t i = first; i < first + count; ++i) {
          if (l.is_column_major()) {
            std::fill_n(&l(0, i), i, T(0));
            std::copy_n(&a(i, i), n - i, &l(i, i));
          } else {
            std::copy_n(&a(i, 0), i, &l(i, 0));
            std::fill_n(&l(i, i) + 1, n - i - 1, T(0));
          }
          l(i, i) = std::real(a(i, i));
        }
      });
}

}  // namespace

template <typename T>
void FactorCholesky(const Workers& workers, const Matrix<T>& a,
                    const Matrix<T>& l) {
  // OpenBLAS would lose a NaN below an infinity.
  bool has_infinity = false;
  for (int64_t i = 0; i < a.rows; ++i)
    has_infinity |= std::isinf(std::real(a(i, i)));
  if (a.rows <= kLoopSize || has_infinity) {
    ByLoops(a, l);
  } else {
    CopyLowerTriangle(workers, a, l);
    ByPanels(workers, l);
  }
  bool is_definite = true;
  for (int64_t i = 0; i < a.rows; ++i) is_definite &= std::real(l(i, i)) > 0;
  if (is_definite) return;
  Generate(l, [](int64_t i, int64_t j) { return T(j <= i ? NAN : 0); });
}

#define INSTANTIATE(T)                                           \
  template void FactorCholesky(const Workers&, const Matrix<T>&, \
                               const Matrix<T>&);
SGRAPH_FOR_MATRIX_TYPES(INSTANTIATE)

}  // namespace sgraph::kernels::lapack
