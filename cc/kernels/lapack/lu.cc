#include "cc/kernels/lapack/lu.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "cc/kernels/lapack/blas.h"
#include "cc/kernels/lapack/panels.h"
#include "cc/kernels/lapack/pieces.h"
#include "cc/kernels/lapack/triangular.h"
#include "cc/kernels/openblas/library.h"
#include "cc/kernels/scratch.h"

namespace sgraph::kernels::lapack {
namespace {

constexpr int64_t kLoopSize = 16;
constexpr Triangle kL = {.is_lower = true, .is_unit = true};
constexpr Triangle kU = {.is_lower = false};

int64_t PanelWidth(int64_t n) {
  return n <= 128 ? n : n <= 400 ? 32 : n <= 1200 ? 64 : 96;
}

// Orders candidates for a pivot by magnitude, with NaN above all.
template <typename T>
bool Outranks(T x, T best) {
  if constexpr (kIsComplex<T>) {
    const double square = Squared(InDouble<T>(x));
    if (square > 1e-300 && square < 1e300)
      return square > Squared(InDouble<T>(best));
  }
  return !(std::abs(x) <= std::abs(best));
}

// Both factor a row-major panel. In step j, row j changes places with swaps[j].
template <typename T>
void EliminateByLoops(const Matrix<T> a, int32_t* swaps) {
  for (int64_t j = 0; j < a.columns; ++j) {
    int64_t best = j;
    T pivot = a(j, j);
    for (int64_t i = j + 1; i < a.rows; ++i) {
      const bool wins = Outranks(a(i, j), pivot);
      best = wins ? i : best;
      pivot = wins ? a(i, j) : pivot;
    }
    swaps[j] = best;
    T* const top = &a(j, 0);
    std::swap_ranges(top, top + a.columns, &a(best, 0));
    if (pivot == T(0)) pivot = 1;
    for (int64_t i = j + 1; i < a.rows; ++i) {
      T* const row = &a(i, 0);
      const T factor = row[j] /= pivot;
      for (int64_t k = j + 1; k < a.columns; ++k) row[k] -= factor * top[k];
    }
  }
}

template <typename T>
void Eliminate(const Matrix<T>& a, const Matrix<T>& work, int32_t* swaps) {
  static const openblas::Routine<T> getrf("getrf");
  Copy(a, work);
  if (!AreModerate(work)) return EliminateByLoops(a, swaps);
  int32_t info;
  getrf(a.rows, a.columns, work.data, work.leading_dimension(), swaps, &info);
  for (int64_t j = 0; j < a.columns; ++j) --swaps[j];
  Copy(work, a);
}

template <typename T>
void SwapRows(const Matrix<T>& a, const int32_t* swaps, int64_t first,
              int64_t end) {
  constexpr int64_t kAhead = 2, kLine = 64 / sizeof(T);
  for (int64_t i = first; i < end; ++i) {
    // The rows are short and scattered, which the hardware cannot foresee.
    const T* const later = &a(swaps[std::min(i + kAhead, end - 1)], 0);
    for (int64_t j = 0; j < a.columns; j += kLine)
      __builtin_prefetch(later + j, 1);
    std::swap_ranges(&a(i, 0), &a(i, 0) + a.columns, &a(swaps[i], 0));
  }
}

template <typename T>
void EliminateByPanels(const Workers& workers, const Matrix<T>& a,
                       int32_t* swaps) {
  const int64_t n = a.rows, panel = PanelWidth(n);
  const Workspace<T> work(n, panel);
  const auto factor = [&](int64_t k, int64_t width) {
    Eliminate(a.Block(k, k, n - k, width), work.Block(0, 0, n - k, width),
              swaps + k);
    for (int64_t j = k; j < k + width; ++j) swaps[j] += k;
  };
  const auto update = [&](int64_t k, int64_t width, int64_t first,
                          int64_t count) {
    const Matrix<T> part = a.Columns(first, count), l = a.Columns(k, width);
    SwapRows(part, swaps, k, k + width);
    Substitute(l.Rows(k, width), kL, part.Rows(k, width));
    Multiply<T>(-1, l.RowsFrom(k + width), part.Rows(k, width), 1,
                part.RowsFrom(k + width));
  };
  Panels{n, n, panel, kProductWork<T> * a.size() * n, factor, update}.Run(
      workers);
  // Each panel's L still lacks the swaps of later panels.
  ForEach(workers, CeilDiv(n, panel) - 1, a.size() * kElementWork<T>,
          [&](int64_t i) {
            SwapRows(a.Columns(i * panel, panel), swaps, (i + 1) * panel, n);
          });
}

int ToPermutation(const int32_t* swaps, int64_t n, int32_t* rows) {
  int sign = 1;
  std::iota(rows, rows + n, 0);
  for (int64_t i = 0; i < n; ++i) {
    std::swap(rows[i], rows[swaps[i]]);
    sign = swaps[i] == i ? sign : -sign;
  }
  return sign;
}

// Moves row i to rows[i]. The transposed view moves columns.
template <typename T>
void Scatter(const Matrix<T>& x, const int32_t* rows) {
  constexpr int64_t kBand = 16;
  const Scratch<T> memory(x.rows * std::min(kBand, x.columns));
  for (int64_t first = 0; first < x.columns; first += kBand) {
    const Matrix<T> band = x.Columns(first, std::min(kBand, x.columns - first));
    const Matrix<T> copy = RowMajor(memory.data(), band.rows, band.columns);
    Copy(band, copy);
    for (int64_t i = 0; i < band.rows; ++i)
      for (int64_t j = 0; j < band.columns; ++j) band(rows[i], j) = copy(i, j);
  }
}

}  // namespace

template <typename T>
int FactorLu(const Workers& workers, const Matrix<T>& a, const Matrix<T>& lu,
             int32_t* rows) {
  if (a.rows <= kLoopSize) {
    int32_t swaps[kLoopSize];
    Copy(a, lu);
    EliminateByLoops(lu, swaps);
    return ToPermutation(swaps, a.rows, rows);
  }
  const Scratch<int32_t> swaps(a.rows);
  Copy(workers, a, lu);
  EliminateByPanels(workers, lu, swaps.data());
  return ToPermutation(swaps.data(), a.rows, rows);
}

template <typename T>
void SolveLu(const Workers& workers, const Matrix<T>& lu, const int32_t* rows,
             bool transposed, const Matrix<T>& b, const Matrix<T>& x) {
  RightSides(x).ForEach(workers, [&](int64_t first, int64_t count) {
    const Matrix<T> from = b.Columns(first, count),
                    to = x.Columns(first, count);
    if (transposed) {
      Copy(from, to);
      Substitute(lu.Transposed(), kU.Transposed(), to);
      Substitute(lu.Transposed(), kL.Transposed(), to);
      Scatter(to, rows);
    } else {
      Generate(to, [&](int64_t i, int64_t j) { return from(rows[i], j); });
      Substitute(lu, kL, to);
      Substitute(lu, kU, to);
    }
  });
}

template <typename T>
void InvertLu(const Workers& workers, const Matrix<T>& lu, const int32_t* rows,
              const Matrix<T>& x) {
  const int64_t n = lu.rows;
  if (n <= 2 * kLoopSize) {
    Generate(x, [&](int64_t i, int64_t j) { return T(rows[i] == j); });
    Substitute(lu, kL, x);
    return Substitute(lu, kU, x);
  }
  // The columns are first in the order that makes inverse(L) triangular.
  const Pieces pieces(n, kProductWork<T> * x.size() * n, 64);
  pieces.ForEach(workers, [&](int64_t first, int64_t count) {
    const Matrix<T> part = x.Columns(first, count);
    SetIdentity(part, first);
    Substitute(lu.Block(first, first, n - first, n - first), kL,
               part.RowsFrom(first));
    Substitute(lu, kU, part);
  });
  Pieces(n, x.size() * kElementWork<T>, 128)
      .ForEach(workers, [&](int64_t first, int64_t count) {
        Scatter(x.Rows(first, count).Transposed(), rows);
      });
}

#define INSTANTIATE(T)                                                      \
  template int FactorLu(const Workers&, const Matrix<T>&, const Matrix<T>&, \
                        int32_t*);                                          \
  template void SolveLu(const Workers&, const Matrix<T>&, const int32_t*,   \
                        bool, const Matrix<T>&, const Matrix<T>&);          \
  template void InvertLu(const Workers&, const Matrix<T>&, const int32_t*,  \
                         const Matrix<T>&);
SGRAPH_FOR_MATRIX_TYPES(INSTANTIATE)

}  // namespace sgraph::kernels::lapack
