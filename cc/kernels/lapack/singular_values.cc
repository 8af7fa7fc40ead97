#include "cc/kernels/lapack/singular_values.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "cc/kernels/lapack/jacobi.h"
#include "cc/kernels/lapack/parallel_blas.h"
#include "cc/kernels/lapack/reflectors.h"
#include "cc/kernels/lapack/scaling.h"
#include "cc/kernels/openblas/library.h"
#include "cc/kernels/scratch.h"

namespace sgraph::kernels::lapack {
namespace {

using openblas::Routine;

// Least squares judges a value by the columns that it comes from, whereas the
// errors of the fastest method are relative to the longest column.
constexpr double kMaxPlainSpread = 8;
// Past this, divide and conquer leaves vectors less than half of their digits.
constexpr double kMaxDividedSpread = 1e8;

template <typename T>
struct Problem {
  const Workers& workers;
  bool is_graded;
  double spread;
  Real<T>* values;
};

// Decomposes the upper bidiagonal matrix of `problem.values` and `beside`, in
// the precision R. u and v are square.
template <typename R, typename T>
bool OfBidiagonal(const Problem<T>& problem, const Real<T>* beside,
                  const Matrix<T>& u, const Matrix<T>& v) {
  static const Routine<R> bdsqr("bdsqr"), bdsdc("bdsdc");
  const int64_t n = v.rows, count = v.columns;
  const Workspace<R> left(count, count), right(count, count);
  const Scratch<R> d(n), e(n), work(3 * count * count + 4 * n);
  int32_t info = 0;
  const auto start = [&] {
    std::copy_n(problem.values, n, d.data());
    std::copy_n(beside, n - 1, e.data());
  };
  // The QR iteration keeps the relative accuracy of small values.
  const auto iterate = [&](int64_t vectors) {
    start();
    bdsqr('U', n, vectors, vectors, 0, d.data(), e.data(), right.data,
          right.column_stride, left.data, left.column_stride, work.data(), 1,
          work.data(), &info);
  };
  const bool divides = count > 0 && problem.spread <= kMaxDividedSpread;
  if (divides) {
    start();
    WithParallelBlas(problem.workers, [&] {
      bdsdc('U', 'I', n, d.data(), e.data(), left.data, left.column_stride,
            right.data, right.column_stride, work.data(), &info, work.data(),
            Scratch<int32_t>(8 * n).data(), &info);
    });
  }
  if (!divides || info != 0) {
    SetIdentity<R>(left);
    SetIdentity<R>(right);
    iterate(count);
  } else if (problem.is_graded) {
    iterate(0);
  }
  std::copy_n(d.data(), n, problem.values);
  if (count > 0) {
    Convert<R, T>(problem.workers, left, u);
    Convert<R, T>(problem.workers, right.Transposed(), v);
  }
  return info == 0;
}

// Makes `u` the identity, so that the vectors of a smaller problem can go into
// the corner that is returned.
template <typename T>
Matrix<T> Corner(const Matrix<T>& u, int64_t n) {
  if (u.columns == 0) return u.Rows(0, n);
  SetIdentity(u.Columns(n, u.columns - n), n);
  Fill(u.Columns(0, n).RowsFrom(n), T(0));
  return u.Block(0, 0, n, n);
}

// These three overwrite the column-major `a`, and are false if they fail.
template <typename T>
bool ByBidiagonal(const Problem<T>& problem, const Matrix<T>& a,
                  const Matrix<T>& u, const Matrix<T>& v) {
  static const Routine<T> gebrd("gebrd");
  const Workers& workers = problem.workers;
  const int64_t m = a.rows, n = a.columns, room = 32 * (m + n);
  const Scratch<Real<T>> beside(n);
  const Scratch<T> left_scales(n), right_scales(n);
  int32_t info;
  WithParallelBlas(workers, [&] {
    gebrd(m, n, a.data, a.column_stride, problem.values, beside.data(),
          left_scales.data(), right_scales.data(), Scratch<T>(room).data(),
          room, &info);
  });
  if (!(problem.is_graded
            ? OfBidiagonal<double>(problem, beside.data(), Corner(u, n), v)
            : OfBidiagonal<Real<T>>(problem, beside.data(), Corner(u, n), v)))
    return false;
  if (v.columns == 0) return true;
  const Workspace<T> rows(n - 1, n - 1);
  Generate<T>(workers, rows,
              [&](int64_t i, int64_t j) { return Conj(a(j, i + 1)); });
  Reflectors<T>(workers, rows, right_scales.data()).Apply(v.RowsFrom(1), n - 1);
  Reflectors<T>(workers, a, left_scales.data()).Apply(u, u.columns);
  return true;
}

// Pivoting grades the rows of r by length, which keeps small values accurate.
template <typename T>
bool ByPivoting(const Problem<T>& problem, const Matrix<T>& a,
                const Matrix<T>& u, const Matrix<T>& v) {
  static const Routine<T> geqp3("geqp3");
  const int64_t n = a.columns, room = 2 * n + 32 * (n + 1);
  std::vector<int32_t> order(n);
  const Scratch<T> scales(n), work(room);
  int32_t info;
  const auto pivot = [&](auto... last) {
    geqp3(a.rows, n, a.data, a.column_stride, order.data(), scales.data(),
          work.data(), room, last...);
  };
  WithParallelBlas(problem.workers, [&] {
    kIsComplex<T> ? pivot(Scratch<Real<T>>(2 * n).data(), &info) : pivot(&info);
  });
  const Workspace<T> r(n, n), turned(n, v.columns);
  Generate<T>(r, [&](int64_t i, int64_t j) { return i <= j ? a(i, j) : T(0); });
  if (!ByBidiagonal<T>(problem, r, Corner(u, n), turned)) return false;
  if (v.columns == 0) return true;
  for (int64_t i = 0; i < n; ++i)
    Copy(turned.Rows(i, 1), v.Rows(order[i] - 1, 1));
  Reflectors<T>(problem.workers, a, scales.data()).Apply(u, u.columns);
  return true;
}

template <typename T>
bool Decompose(const Problem<T>& problem, const Matrix<T>& a,
               const Matrix<T>& u, const Matrix<T>& v) {
  const int64_t n = a.columns;
  if (2 * a.rows < 3 * n || a.rows < 32)
    return (problem.is_graded ? ByPivoting<T> : ByBidiagonal<T>)(problem, a, u,
                                                                 v);
  const Workspace<T> r(n, n);
  const Reflectors<T> q(problem.workers, a, r);
  const Matrix<T> corner = Corner(u, n);
  if (!JacobiSingularValues<T>(r, problem.values, corner, v) &&
      !Decompose<T>(problem, r, corner, v))
    return false;
  q.Apply(u, u.columns);
  return true;
}

}  // namespace

template <typename T>
void DecomposeSingular(const Workers& workers, const Matrix<T>& given,
                       Real<T>* values, const Matrix<T>& u,
                       const Matrix<T>& v) {
  const int64_t n = given.columns;
  if (n == 0) return SetIdentity(u);
  if (JacobiSingularValues(given, values, u, v)) return;
  const Workspace<T> a(given.rows, n);
  Copy<T>(workers, given, a);
  const Scaling scaling = Normalize<T>(a);
  const bool is_graded = scaling.has_zeros || scaling.spread > kMaxPlainSpread;
  if (!std::isnan(scaling.scale) &&
      Decompose<T>({workers, is_graded, scaling.spread, values}, a, u, v)) {
    // LAPACK can give -0.
    for (int64_t i = 0; i < n; ++i)
      values[i] = std::abs(values[i]) * scaling.scale;
  } else {
    std::fill_n(values, n, NAN);
    Fill(u, T(NAN));
    Fill(v, T(NAN));
  }
}

#define INSTANTIATE(T)                                                        \
  template void DecomposeSingular(const Workers&, const Matrix<T>&, Real<T>*, \
                                  const Matrix<T>&, const Matrix<T>&);
SGRAPH_FOR_MATRIX_TYPES(INSTANTIATE)

}  // namespace sgraph::kernels::lapack
