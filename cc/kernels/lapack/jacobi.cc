#include "cc/kernels/lapack/jacobi.h"

#include <cmath>
#include <utility>

#include "cc/kernels/lapack/scaling.h"

namespace sgraph::kernels::lapack {
namespace {

constexpr int kMaxColumns = 5, kMaxRows = 16;
// Convergence is quadratic, and takes about 5 sweeps.
constexpr int kMaxSweeps = 30;

// Fourth powers of such elements, and of their rounding errors, are in range.
template <typename T>
bool IsInRange(T x) {
  const double size = std::abs(std::real(x)) + std::abs(std::imag(x));
  return (size < 1e40) & ((size > 1e-40) | (size == 0));
}

// Diagonalises the Hermitian [[first, coupling], [conj(coupling), second]].
template <typename D>
struct Rotation {
  Rotation(double first, double second, D coupling) {
    const double gap = (second - first) / 2, square = Squared(coupling);
    const double radius = std::sqrt(gap * gap + square);
    const double reach = std::abs(gap) + radius;
    const double inverse = 1 / std::sqrt(2 * radius * reach);
    cosine = reach * inverse;
    sine = coupling * std::copysign(inverse, gap);
    shift = std::copysign(square / reach, gap);
  }

  // Turns the elements of two columns.
  void operator()(D& x, D& y) const {
    const D turned = cosine * x - Conj(sine) * y;
    y = cosine * y + sine * x;
    x = turned;
  }

  double cosine;
  D sine;
  double shift;  // What `first` loses and `second` gains.
};

// Whether an element is large beside the two on the diagonal, however small all
// three are.
template <typename D>
bool Matters(double first, double second, D coupling, double tolerance) {
  return Squared(coupling) >
         tolerance * tolerance * std::abs(first * second) + 1e-290;
}

// Calls `rotate(p, q)` for each pair, until it has had nothing to do for any.
bool Sweep(int n, const auto& rotate) {
  const int pairs = n * (n - 1) / 2;
  int idle = 0;
  for (int sweep = 0; sweep < kMaxSweeps; ++sweep) {
    for (int p = 0; p < n; ++p) {
      for (int q = p + 1; q < n; ++q) {
        idle = rotate(p, q) ? 0 : idle + 1;
        if (idle == pairs) return true;
      }
    }
  }
  return pairs == 0;
}

// The place of `keys[index]` in ascending order.
int Rank(const double* keys, int n, int index) {
  int rank = 0;
  for (int i = 0; i < n; ++i)
    rank += (keys[i] < keys[index]) | ((keys[i] == keys[index]) & (i < index));
  return rank;
}

}  // namespace

template <typename T>
bool JacobiEigenvalues(const Matrix<T>& given, Real<T>* values,
                       const Matrix<T>& vectors) {
  using D = InDouble<T>;
  if (given.rows > kMaxColumns) return false;
  const int n = given.rows, height = vectors.columns;
  // By columns. The diagonal of `a` is kept apart.
  D a[kMaxColumns][kMaxColumns], v[kMaxColumns][kMaxColumns];
  double diagonal[kMaxColumns];
  bool is_in_range = true;
  for (int j = 0; j < n; ++j) {
    is_in_range &= IsInRange(diagonal[j] = std::real(given(j, j)));
    a[j][j] = 0;
    v[j][j] = 1;
    for (int i = j + 1; i < n; ++i) {
      is_in_range &= IsInRange(a[j][i] = given(i, j));
      a[i][j] = Conj(a[j][i]);
      v[i][j] = v[j][i] = 0;
    }
  }
  const auto rotate = [&](int p, int q) {
    if (!Matters(diagonal[p], diagonal[q], a[q][p], kEpsilon<T> / 4))
      return false;
    const Rotation<D> turn(diagonal[p], diagonal[q], a[q][p]);
    diagonal[p] -= turn.shift;
    diagonal[q] += turn.shift;
    a[p][q] = a[q][p] = 0;
    for (int i = 0; i < n; ++i) {
      turn(a[p][i], a[q][i]);
      a[i][p] = Conj(a[p][i]);
      a[i][q] = Conj(a[q][i]);
    }
    for (int i = 0; i < height; ++i) turn(v[p][i], v[q][i]);
    return true;
  };
  if (!is_in_range || !Sweep(n, rotate)) return false;
  for (int j = 0; j < n; ++j) {
    const int place = Rank(diagonal, n, j);
    values[place] = diagonal[j];
    for (int i = 0; i < height; ++i) vectors(i, place) = T(v[j][i]);
  }
  return true;
}

template <typename T>
bool JacobiSingularValues(const Matrix<T>& given, Real<T>* values,
                          const Matrix<T>& u, const Matrix<T>& v) {
  using D = InDouble<T>;
  if (given.rows > kMaxRows || given.columns > kMaxColumns ||
      u.columns > given.columns)
    return false;
  const int m = given.rows, n = given.columns, height = v.columns;
  D a[kMaxColumns][kMaxRows], turns[kMaxColumns][kMaxColumns];  // By columns.
  double squares[kMaxColumns];
  bool is_in_range = true;
  for (int j = 0; j < n; ++j) {
    squares[j] = 0;
    for (int i = 0; i < m; ++i) {
      is_in_range &= IsInRange(a[j][i] = given(i, j));
      squares[j] += Squared(a[j][i]);
    }
    for (int i = 0; i < n; ++i) turns[j][i] = i == j;
  }
  // The products themselves are no more exact than this.
  const double tolerance = kEpsilon<T> / 4 + 2 * kEpsilon<double>;
  const auto rotate = [&](int p, int q) {
    D product = 0;
    for (int i = 0; i < m; ++i) product += Conj(a[p][i]) * a[q][i];
    if (!Matters(squares[p], squares[q], product, tolerance)) return false;
    const Rotation<D> turn(squares[p], squares[q], product);
    // They are formed anew, so that short columns keep their accuracy.
    squares[p] = squares[q] = 0;
    for (int i = 0; i < m; ++i) {
      turn(a[p][i], a[q][i]);
      squares[p] += Squared(a[p][i]);
      squares[q] += Squared(a[q][i]);
    }
    for (int i = 0; i < height; ++i) turn(turns[p][i], turns[q][i]);
    return true;
  };
  if (!is_in_range || !Sweep(n, rotate)) return false;
  for (int j = 0; j < n; ++j) {
    if (height > 0 && squares[j] < 1e-120) return false;
    const int place = n - 1 - Rank(squares, n, j);
    const double length = std::sqrt(squares[j]);
    values[place] = length;
    if (height == 0) continue;
    for (int i = 0; i < m; ++i) u(i, place) = T(a[j][i] / length);
    for (int i = 0; i < n; ++i) v(i, place) = T(turns[j][i]);
  }
  return true;
}

#define INSTANTIATE(T)                                           \
  template bool JacobiEigenvalues(const Matrix<T>&, Real<T>*,    \
                                  const Matrix<T>&);             \
  template bool JacobiSingularValues(const Matrix<T>&, Real<T>*, \
                                     const Matrix<T>&, const Matrix<T>&);
SGRAPH_FOR_MATRIX_TYPES(INSTANTIATE)

}  // namespace sgraph::kernels::lapack
