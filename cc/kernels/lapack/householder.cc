#include "cc/kernels/lapack/householder.h"

#include <algorithm>
#include <cmath>

#include "cc/kernels/lapack/blas.h"
#include "cc/kernels/lapack/pieces.h"
#include "cc/kernels/lapack/vector_products.h"
#include "cc/kernels/openblas/library.h"

namespace sgraph::kernels::lapack {
namespace {

// Shorter columns are not split.
constexpr int64_t kLongRows = 8192;
// OpenBLAS may add this many terms one after another.
constexpr int64_t kSerialRows = 1024;

template <typename T>
Pieces Rows(const Matrix<T>& v, const Matrix<T>& c) {
  const double work =
      c.size() * (kElementWork<T> + kProductWork<T> * v.columns);
  return Pieces(c.rows, c.rows < kLongRows ? 0 : work, kLongRows / 2);
}

template <typename T>
void Add(const Matrix<T>& term, const Matrix<T>& sum) {
  for (int64_t j = 0; j < sum.columns; ++j)
    for (int64_t i = 0; i < sum.rows; ++i) sum(i, j) += term(i, j);
}

template <typename T>
void ProjectAlone(const Matrix<T>& v, const Matrix<T>& c, const Matrix<T>& w) {
  if (c.is_column_major() && v.columns == 1 && w.column_stride == 1)
    return VectorProducts<T>::Best().project(v.data, c, w.data);
  if (c.is_column_major() && v.columns <= 4 && c.columns <= 4) {
    for (int64_t i = 0; i < w.rows; ++i) {
      T row[4];
      VectorProducts<T>::Best().project(&v(0, i), c, row);
      for (int64_t j = 0; j < w.columns; ++j) w(i, j) = row[j];
    }
    return;
  }
  if (v.rows <= kSerialRows) return Multiply<T>(1, Adjoint(v), c, 0, w);
  const int64_t half = RoundUp(v.rows / 2, 16);
  const Workspace<T> rest(w.rows, w.columns);
  ProjectAlone<T>(v.Rows(0, half), c.Rows(0, half), w);
  ProjectAlone<T>(v.RowsFrom(half), c.RowsFrom(half), rest);
  Add<T>(rest, w);
}

}  // namespace

template <typename T>
void Project(const Workers& workers, const Matrix<T>& v, const Matrix<T>& c,
             const Matrix<T>& w) {
  if (c.rows < kLongRows) return ProjectAlone(v, c, w);
  const Pieces pieces = Rows(v, c);
  const Workspace<T> all(w.rows, w.columns * pieces.count());
  const auto sum = [&](int64_t i) {
    return all.Columns(i * w.columns, w.columns);
  };
  workers.ForEach(pieces.count(), [&](int64_t i, int) {
    const int64_t first = pieces.start(i), count = pieces.width(i);
    ProjectAlone(v.Rows(first, count), c.Rows(first, count), sum(i));
  });
  for (int64_t step = 1; step < pieces.count(); step *= 2)
    for (int64_t i = step; i < pieces.count(); i += 2 * step)
      Add(sum(i), sum(i - step));
  Copy(sum(0), w);
}

template <typename T>
void SubtractProduct(const Workers& workers, const Matrix<T>& v,
                     const Matrix<T>& w, const Matrix<T>& c) {
  const auto subtract = [&](int64_t first, int64_t count) {
    if (c.is_column_major() && v.columns == 1 && w.column_stride == 1) {
      VectorProducts<T>::Best().subtract_outer(v.data + first, w.data,
                                               c.Rows(first, count));
    } else {
      Multiply<T>(-1, v.Rows(first, count), w, 1, c.Rows(first, count));
    }
  };
  c.rows < kLongRows ? subtract(0, c.rows)
                     : Rows(v, c).ForEach(workers, subtract);
}

template <typename T>
void Reflect(const Workers& workers, const Matrix<T>& v, T scale,
             const Matrix<T>& c) {
  if (scale == T(0)) return;
  constexpr int64_t kGroup = 32;
  T weights[kGroup];
  for (int64_t first = 0; first < c.columns; first += kGroup) {
    const Matrix<T> part =
        c.Columns(first, std::min(kGroup, c.columns - first));
    const Matrix<T> w = RowMajor(weights, 1, part.columns);
    Project(workers, v, part, w);
    for (int64_t j = 0; j < part.columns; ++j) weights[j] *= scale;
    SubtractProduct(workers, v, w, part);
  }
}

template <typename T>
Reflection<T> MakeReflection(const Workers& workers, const Matrix<T>& x) {
  const Matrix<T> tail = x.RowsFrom(1);
  const InDouble<T> top = x(0, 0);
  T square, scale;
  Project(workers, tail, tail, RowMajor(&square, 1, 1));
  const double total = Squared(top) + std::real(square);
  Real<T> head;
  if (std::real(square) > 1e-20 && total < 1e30) {
    const double length = -std::copysign(std::sqrt(total), std::real(top));
    const T factor = T(1.0 / (top - length));
    for (int64_t i = 0; i < tail.rows; ++i) tail.data[i] *= factor;
    scale = T((length - top) / length);
    head = length;
  } else {
    // It is slower, but copes with squares that are zero or out of range.
    static const openblas::Routine<T> larfg("larfg");
    larfg(x.rows, x.data, tail.data, 1, &scale);
    head = std::real(x(0, 0));
  }
  x(0, 0) = 1;
  return {scale, head};
}

#define INSTANTIATE(T)                                                      \
  template void Project(const Workers&, const Matrix<T>&, const Matrix<T>&, \
                        const Matrix<T>&);                                  \
  template void SubtractProduct(const Workers&, const Matrix<T>&,           \
                                const Matrix<T>&, const Matrix<T>&);        \
  template void Reflect(const Workers&, const Matrix<T>&, T,                \
                        const Matrix<T>&);                                  \
  template Reflection<T> MakeReflection(const Workers&, const Matrix<T>&);
SGRAPH_FOR_MATRIX_TYPES(INSTANTIATE)

}  // namespace sgraph::kernels::lapack
