#include "cc/kernels/lapack/scaling.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sgraph::kernels::lapack {
namespace {

template <typename T>
double Length(const T* column, int64_t count) {
  constexpr int kLanes = 64 / sizeof(Real<T>);
  const auto* x = reinterpret_cast<const Real<T>*>(column);
  count *= 1 + kIsComplex<T>;
  double sum = 0;
  int64_t i = 0;
  if (count >= 2 * kLanes) {
    Real<T> sums[kLanes] = {};
    for (; i + kLanes <= count; i += kLanes)
      for (int k = 0; k < kLanes; ++k) sums[k] += x[i + k] * x[i + k];
    sum = std::accumulate(sums, sums + kLanes, 0.0);
  }
  for (; i < count; ++i) sum += x[i] * x[i];
  if (sum != 0) return std::sqrt(sum);
  // Where the squares underflow, the largest element is near enough.
  for (i = 0; i < count; ++i) sum = std::max<double>(sum, std::abs(x[i]));
  return sum;
}

// NaN if some element is not finite.
template <typename T>
double LargestPart(const Matrix<T>& a) {
  double largest = 0;
  for (int64_t j = 0; j < a.columns; ++j) {
    for (int64_t i = 0; i < a.rows; ++i) {
      const T x = a(i, j);
      if (!std::isfinite(std::real(x)) || !std::isfinite(std::imag(x)))
        return NAN;
      largest = std::max<double>(largest, LargerPart(x));
    }
  }
  return largest;
}

}  // namespace

template <typename T>
Scaling Normalize(const Matrix<T>& a) {
  Scaling found = {.lengths = std::vector<double>(a.columns)};
  const auto measure = [&] {
    for (int64_t j = 0; j < a.columns; ++j)
      found.lengths[j] = Length(&a(0, j), a.rows);
    return std::accumulate(found.lengths.begin(), found.lengths.end(), 0.0);
  };
  if (const double total = measure(); !(total > 0x1p-20 && total < 0x1p30)) {
    const double largest = LargestPart(a);
    if (std::isnan(largest)) return {.scale = NAN};
    if (largest == 0) return found;
    const Real<T> scale = found.scale = std::ldexp(1.0, std::ilogb(largest));
    Generate(a, [&](int64_t i, int64_t j) { return a(i, j) / scale; });
    measure();
  }
  const double longest = std::ranges::max(found.lengths);
  for (double length : found.lengths) {
    if (length > 0) found.spread = std::max(found.spread, longest / length);
    found.has_zeros |= length == 0;
  }
  return found;
}

#define INSTANTIATE(T) template Scaling Normalize(const Matrix<T>&);
SGRAPH_FOR_MATRIX_TYPES(INSTANTIATE)

}  // namespace sgraph::kernels::lapack
