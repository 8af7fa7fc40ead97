#include "cc/kernels/lapack/eigenvalues.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "cc/kernels/lapack/blas.h"
#include "cc/kernels/lapack/jacobi.h"
#include "cc/kernels/lapack/parallel_blas.h"
#include "cc/kernels/lapack/reflectors.h"
#include "cc/kernels/lapack/scaling.h"
#include "cc/kernels/openblas/library.h"
#include "cc/kernels/scratch.h"

namespace sgraph::kernels::lapack {
namespace {

using openblas::Routine;

// Derivatives take eigenvalues for tied if their gap is below eps^(3/4) times
// the length of the columns that they come from. LAPACK's errors are relative
// to the longest, so this is the most spread that it can bear in precision P.
template <typename T, typename P>
double MaxSpread() {
  static const double spread = std::pow(kEpsilon<T>, 0.75) / kEpsilon<P> / 4;
  return spread;
}

// Overwrites the column-major `a`. False if the iteration fails.
template <typename T>
bool ByTridiagonal(const Workers& workers, const Matrix<T>& a, Real<T>* values,
                   const Matrix<T>& vectors) {
  using R = Real<T>;
  static const Routine<T> hetrd("sytrd", "hetrd");
  static const Routine<R> sterf("sterf"), stedc("stedc");
  const int64_t n = a.rows, room = 32 * n;
  const Scratch<R> beside(n);
  const Scratch<T> scales(n);
  int32_t info;
  WithParallelBlas(workers, [&] {
    hetrd('L', n, a.data, a.column_stride, values, beside.data(), scales.data(),
          Scratch<T>(room).data(), room, &info);
  });
  if (vectors.columns == 0) {
    sterf(n, values, beside.data(), &info);
    return info == 0;
  }
  const Workspace<R> z(n, n);
  const int64_t reals = 1 + 4 * n + n * n, integers = 3 + 5 * n;
  WithParallelBlas(workers, [&] {
    stedc('I', n, values, beside.data(), z.data, z.column_stride,
          Scratch<R>(reals).data(), reals, Scratch<int32_t>(integers).data(),
          integers, &info);
  });
  if (info != 0) return false;
  Convert<R, T>(workers, z, vectors);
  Reflectors<T>(workers, a.Block(1, 0, n - 1, n - 1), scales.data())
      .Apply(vectors.RowsFrom(1), n - 1);
  return true;
}

// Solves again in the span of the vectors whose values are small. Products with
// those vectors have errors that are relative to the columns that they weigh.
template <typename T>
void RefineSmallValues(const Workers& workers, const Matrix<T>& a,
                       double* values, const Matrix<T>& vectors) {
  const int64_t n = a.rows;
  const double bound = std::max(-values[0], values[n - 1]) / 1024;
  double* const first = std::upper_bound(values, values + n, -bound);
  const int64_t count = std::lower_bound(first, values + n, bound) - first;
  if (count == 0) return;
  const Matrix<T> span = vectors.Columns(first - values, count);
  const Workspace<T> product(n, count), inner(count, count), turn(count, count);
  Multiply<T>(workers, a, span, product);
  Multiply<T>(workers, Adjoint(span), product, inner);
  DecomposeHermitian<T>(workers, inner, first, turn);
  for (int64_t i = 0; i < count; ++i)
    first[i] = std::clamp(first[i], -bound, bound);
  Multiply<T>(workers, span, turn, product);
  Copy<T>(workers, product, span);
}

// In double precision, with the longest columns first, so that zeros stay zero.
template <typename T>
bool OfGraded(const Workers& workers, const Matrix<T>& a,
              const Scaling& scaling, Real<T>* values,
              const Matrix<T>& vectors) {
  using D = InDouble<T>;
  const int64_t n = a.rows;
  std::vector<int64_t> order(n), place(n);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [&](int64_t j) { return -scaling.lengths[j]; });
  for (int64_t i = 0; i < n; ++i) place[order[i]] = i;
  const auto in_order = [&](int64_t i, int64_t j) {
    return D(a(order[i], order[j]));
  };
  const bool refines = scaling.spread > MaxSpread<T, D>();
  const Workspace<D> sorted(n, n), v(n, refines ? n : vectors.columns);
  const Scratch<double> w(n);
  Generate<D>(workers, sorted, in_order);
  if (!ByTridiagonal<D>(workers, sorted, w.data(), v)) return false;
  if (refines) {
    Generate<D>(workers, sorted, in_order);
    RefineSmallValues<D>(workers, sorted, w.data(), v);
  }
  std::copy_n(w.data(), n, values);
  Generate(workers, vectors,
           [&](int64_t i, int64_t j) { return T(v(place[i], j)); });
  return true;
}

}  // namespace

template <typename T>
void DecomposeHermitian(const Workers& workers, const Matrix<T>& given,
                        Real<T>* values, const Matrix<T>& vectors) {
  if (JacobiEigenvalues(given, values, vectors)) return;
  const int64_t n = given.rows;
  const Workspace<T> a(n, n);
  Generate<T>(workers, a, [&](int64_t i, int64_t j) {
    return i > j   ? given(i, j)
           : i < j ? Conj(given(j, i))
                   : T(std::real(given(i, i)));
  });
  const Scaling scaling = Normalize<T>(a);
  const bool is_graded =
      scaling.has_zeros || scaling.spread > MaxSpread<T, T>();
  if (!std::isnan(scaling.scale) &&
      (is_graded ? OfGraded<T>(workers, a, scaling, values, vectors)
                 : ByTridiagonal<T>(workers, a, values, vectors))) {
    for (int64_t i = 0; i < n; ++i) values[i] *= scaling.scale;
  } else {
    std::fill_n(values, n, NAN);
    Fill(vectors, T(NAN));
  }
}

#define INSTANTIATE(T)                                                         \
  template void DecomposeHermitian(const Workers&, const Matrix<T>&, Real<T>*, \
                                   const Matrix<T>&);
SGRAPH_FOR_MATRIX_TYPES(INSTANTIATE)

}  // namespace sgraph::kernels::lapack
