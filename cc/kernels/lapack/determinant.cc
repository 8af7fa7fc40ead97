#include "cc/kernels/lapack/determinant.h"

#include <algorithm>

#include "cc/kernels/lapack/long_product.h"
#include "cc/kernels/lapack/lu.h"
#include "cc/kernels/scratch.h"

namespace sgraph::kernels::lapack {
namespace {

// In double precision. It is 0 if the terms cancel too far to be trusted, or
// might have left the range.
template <int kSize, typename T>
T ByCofactors(const T* a) {
  const auto at = [&](int i, int j) { return InDouble<T>(a[i * kSize + j]); };
  InDouble<T> sum = 0;
  double terms = 0, factors = 0;
  const auto add = [&](InDouble<T> factor, int left, int right) {
    const auto plus = at(kSize - 2, left) * at(kSize - 1, right);
    const auto minus = at(kSize - 2, right) * at(kSize - 1, left);
    sum += factor * (plus - minus);
    terms += LargerPart(factor) * (LargerPart(plus) + LargerPart(minus));
    factors += LargerPart(factor);
  };
  if constexpr (kSize == 2) {
    add(1, 0, 1);
  } else {
    for (int j = 0; j < 3; ++j) add(at(0, j), (j + 1) % 3, (j + 2) % 3);
  }
  // With two rows, elimination cancels just as much. But it finds exact zeros.
  constexpr double kCancellation =
      sizeof(Real<T>) == 4 || kSize == 2 ? 0x1p24 : 16;
  const bool is_sure = (factors < 1e80) & IsInRange(sum) &
                       (LargerPart(sum) * kCancellation > terms);
  return is_sure ? T(sum) : T(0);
}

}  // namespace

template <typename T>
void Determinants(const Workers& workers, const Matrix<T>& first, int64_t count,
                  T* values, int32_t* exponents) {
  const int64_t n = first.rows;
  const T* const all = first.data;
  if (n == 2) {
    for (int64_t i = 0; i < count; ++i) values[i] = ByCofactors<2>(all + 4 * i);
  } else if (n == 3) {
    for (int64_t i = 0; i < count; ++i) values[i] = ByCofactors<3>(all + 9 * i);
  } else {
    std::fill_n(values, count, T(0));
  }
  if (exponents) std::fill_n(exponents, count, 0);
  const Scratch<T> lu(n * n);
  const Scratch<int32_t> rows(n);
  for (int64_t i = 0; i < count; ++i) {
    if (values[i] != T(0)) continue;
    Matrix<T> a = first;
    a.data += i * n * n;
    LongProduct<T> product;
    product.value =
        FactorLu(workers, a, RowMajor(lu.data(), n, n), rows.data());
    for (int64_t k = 0; k < n; ++k) product.Multiply(lu.data()[k * n + k]);
    if (exponents) exponents[i] = product.exponent;
    values[i] =
        T(exponents || !product.exponent ? product.value : product.Times(1));
  }
}

#define INSTANTIATE(T)                                                      \
  template void Determinants(const Workers&, const Matrix<T>&, int64_t, T*, \
                             int32_t*);
SGRAPH_FOR_MATRIX_TYPES(INSTANTIATE)

}  // namespace sgraph::kernels::lapack
