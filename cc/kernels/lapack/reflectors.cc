#include "cc/kernels/lapack/reflectors.h"

#include <algorithm>
#include <utility>

#include "cc/kernels/lapack/blas.h"
#include "cc/kernels/lapack/householder.h"
#include "cc/kernels/lapack/panels.h"
#include "cc/kernels/lapack/pieces.h"

namespace sgraph::kernels::lapack {
namespace {

// So many columns of a panel are factored one at a time.
constexpr int64_t kStrip = 8;

template <typename T>
int64_t PanelWidth(const Matrix<T>& vectors) {
  if (vectors.rows <= 256 && vectors.size() * kProductWork<T> <= 8192) return 1;
  return vectors.columns <= 128 ? 16 : vectors.columns <= 640 ? 32 : 64;
}

}  // namespace

template <typename T>
Reflectors<T>::Reflectors(const Workers& workers, const Matrix<T>& vectors)
    : workers_(workers),
      vectors_(vectors),
      panel_(PanelWidth(vectors)),
      triangles_(std::min(panel_, count()), count()) {}

template <typename T>
Reflectors<T>::Reflectors(const Workers& workers, const Matrix<T>& vectors,
                          const T* scales)
    : Reflectors(workers, vectors) {
  ForEach(workers, CeilDiv(count(), panel_),
          2 * kProductWork<T> * vectors.size() * panel_, [&](int64_t i) {
            const Matrix<T> v = V(i * panel_), t = Triangular(i * panel_);
            for (int64_t j = 0; j < v.columns; ++j) {
              std::fill_n(&v(0, j), j, T(0));
              v(j, j) = 1;
              t(j, j) = scales[i * panel_ + j];
            }
            ExtendTriangular(v, t, 0);
          });
}

template <typename T>
Reflectors<T>::Reflectors(const Workers& workers, const Matrix<T>& a,
                          const Matrix<T>& r)
    : Reflectors(workers, a.Columns(0, r.rows)) {
  if (panel_ == 1 || count() == 0) {
    FactorUnblocked(a, r, triangles_);
    return;
  }
  const auto factor = [&](int64_t k, int64_t width) {
    Fill(r.Block(k, 0, width, k + width), T(0));
    FactorPanel(k, r.Block(k, k, width, width));
  };
  const auto update = [&](int64_t k, int64_t width, int64_t first,
                          int64_t columns) {
    const Matrix<T> c = a.Columns(first, columns).RowsFrom(k);
    ApplyBlock(V(k), Triangular(k), true, c, c.rows);
    Copy(c.Rows(0, width), r.Block(k, first, width, columns));
  };
  const double work = 2 * kProductWork<T> * a.size() * count();
  Panels{count(), a.columns, panel_, work, factor, update}.Run(workers);
}

template <typename T>
void Reflectors<T>::Apply(const Matrix<T>& c, int64_t filled_rows) const {
  if (panel_ == 1) return ApplyUnblocked(c, false);
  Columns(c).ForEach(workers_, [&](int64_t first, int64_t columns) {
    int64_t filled = filled_rows;
    for (int64_t k = RoundUp(count(), panel_); (k -= panel_) >= 0;
         filled = c.rows)
      ApplyBlock(V(k), Triangular(k), false,
                 c.Columns(first, columns).RowsFrom(k), filled - k);
  });
}

template <typename T>
void Reflectors<T>::Form(const Matrix<T>& q) const {
  if (panel_ == 1) return ApplyUnblocked(q, true);
  const Pieces pieces = Columns(q);
  // A panel changes no column before its own, so the last ones take longest.
  workers_.ForEachInOrder(pieces.count(), [&](int64_t turn, int) {
    const int64_t index = pieces.count() - 1 - turn;
    const int64_t first = pieces.start(index),
                  end = first + pieces.width(index);
    SetIdentity(q.Columns(first, end - first), first);
    int64_t filled = end;
    for (int64_t k = RoundUp(std::min(count(), end), panel_);
         (k -= panel_) >= 0; filled = q.rows) {
      const int64_t changed = std::max(first, k);
      ApplyBlock(V(k), Triangular(k), false,
                 q.Columns(changed, end - changed).RowsFrom(k), filled - k);
    }
  });
}

template <typename T>
Matrix<T> Reflectors<T>::V(int64_t start) const {
  return vectors_.Columns(start, std::min(panel_, count() - start))
      .RowsFrom(start);
}

template <typename T>
Matrix<T> Reflectors<T>::Triangular(int64_t start) const {
  const int64_t width = std::min(panel_, count() - start);
  return triangles_.Block(0, start, width, width);
}

// Moves the rows of r out of `a`, and leaves zeros above the vectors.
template <typename T>
void Reflectors<T>::FactorUnblocked(const Matrix<T>& a, const Matrix<T>& r,
                                    const Matrix<T>& scales) const {
  for (int64_t j = 0; j < r.rows; ++j) {
    const Matrix<T> v = a.Columns(j, 1).RowsFrom(j);
    const auto [scale, head] = MakeReflection(workers_, v);
    Reflect(workers_, v, Conj(scale),
            a.Block(j, j + 1, v.rows, a.columns - j - 1));
    scales(0, j) = scale;
    for (int64_t k = 0; k < j; ++k) r(j, k) = 0;
    r(j, j) = head;
    for (int64_t k = j + 1; k < a.columns; ++k)
      r(j, k) = std::exchange(a(j, k), T(0));
  }
}

template <typename T>
void Reflectors<T>::FactorPanel(int64_t start, const Matrix<T>& r) const {
  const Matrix<T> v = V(start), t = Triangular(start);
  for (int64_t j = 0; j < v.columns; j += kStrip) {
    const int64_t width = std::min(kStrip, v.columns - j), end = j + width;
    const Matrix<T> strip = v.Columns(j, width);
    if (j > 0) {
      ApplyBlock(v.Columns(0, j), t.Block(0, 0, j, j), true, strip, v.rows);
      Copy(strip.Rows(0, j), r.Block(0, j, j, width));
      Fill(strip.Rows(0, j), T(0));
    }
    const Matrix<T> diagonal = {&t(j, j), 1, width, 1, t.column_stride + 1};
    FactorUnblocked(strip.RowsFrom(j), r.Block(j, j, width, width), diagonal);
    ExtendTriangular(v.Columns(0, end), t.Block(0, 0, end, end), j);
  }
}

// Completes the columns of t from `first` on, whose diagonal has the scales.
template <typename T>
void Reflectors<T>::ExtendTriangular(const Matrix<T>& v, const Matrix<T>& t,
                                     int64_t first) const {
  if (v.columns == 1) return;
  const Workspace<T> products(v.columns, v.columns - first);
  Project<T>(workers_, v.RowsFrom(first),
             v.Columns(first, products.columns).RowsFrom(first), products);
  for (int64_t j = first; j < v.columns; ++j) {
    T* const column = &t(0, j);
    std::fill_n(column, j, T(0));
    for (int64_t k = 0; k < j; ++k) {
      const T weight = -column[j] * products(k, j - first), *const earlier =
                                                                &t(0, k);
      for (int64_t i = 0; i <= k; ++i) column[i] += weight * earlier[i];
    }
  }
}

template <typename T>
void Reflectors<T>::ApplyBlock(const Matrix<T>& v, const Matrix<T>& t,
                               bool is_adjoint, const Matrix<T>& c,
                               int64_t filled_rows) const {
  const Workspace<T> w(v.columns, c.columns);
  Project<T>(workers_, v.Rows(0, filled_rows), c.Rows(0, filled_rows), w);
  MultiplyByTriangle<T>(is_adjoint ? Adjoint(t) : Factor(t),
                        {.is_lower = is_adjoint}, w);
  SubtractProduct<T>(workers_, v, w, c);
}

template <typename T>
void Reflectors<T>::ApplyUnblocked(const Matrix<T>& c, bool is_identity) const {
  if (c.size() == 0) return;
  const Workspace<T> copy(c.rows, c.columns);
  is_identity ? SetIdentity<T>(copy) : Copy<T>(c, copy);
  for (int64_t k = count() - 1; k >= 0; --k) {
    const int64_t first = is_identity ? k : 0;
    Reflect(workers_, V(k), triangles_(0, k),
            copy.Columns(first, c.columns - first).RowsFrom(k));
  }
  Copy<T>(copy, c);
}

// A narrow matrix stays whole: if it is long, its rows are split instead.
template <typename T>
Pieces Reflectors<T>::Columns(const Matrix<T>& c) const {
  const double work = c.columns < 48 ? 0 : kProductWork<T> * c.size() * count();
  return Pieces(c.columns, work, 3 * panel_);
}

#define INSTANTIATE(T) template class Reflectors<T>;
SGRAPH_FOR_MATRIX_TYPES(INSTANTIATE)

}  // namespace sgraph::kernels::lapack
