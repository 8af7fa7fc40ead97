#include "cc/kernels/lapack/test_matrices.h"

#include <cmath>
#include <random>

namespace sgraph::kernels::lapack {

Plain::Plain(int64_t rows, int64_t columns,
             const std::function<Number(int64_t, int64_t)>& element)
    : rows(rows), columns(columns), values(rows * columns) {
  for (int64_t i = 0; i < rows; ++i)
    for (int64_t j = 0; j < columns; ++j) (*this)(i, j) = element(i, j);
}

Plain Plain::Transposed() const {
  return Plain(columns, rows, [&](auto i, auto j) { return (*this)(j, i); });
}

Plain Plain::Adjoint() const {
  return Plain(columns, rows,
               [&](auto i, auto j) { return conj((*this)(j, i)); });
}

Plain Plain::Lower(Number other) const {
  return Plain(rows, columns,
               [&](auto i, auto j) { return j <= i ? (*this)(i, j) : other; });
}

Plain Plain::Columns(int64_t count) const {
  return Plain(rows, count, std::cref(*this));
}

Plain operator*(const Plain& a, const Plain& b) {
  const Plain turned = b.Transposed();
  return Plain(a.rows, b.columns, [&](auto i, auto j) {
    const Number *x = a.values.data() + i * a.columns,
                 *y = turned.values.data() + j * a.columns;
    Number sum = 0;
    for (int64_t k = 0; k < a.columns; ++k) sum += x[k] * y[k];
    return sum;
  });
}

Plain operator*(Number factor, const Plain& a) {
  return Plain(a.rows, a.columns,
               [&](auto i, auto j) { return factor * a(i, j); });
}

Plain operator+(const Plain& a, const Plain& b) {
  return Plain(a.rows, a.columns,
               [&](auto i, auto j) { return a(i, j) + b(i, j); });
}

Plain Identity(int64_t n) {
  return Plain(n, n, [](auto i, auto j) { return i == j; });
}

Plain Diagonal(const Plain& column) {
  return Plain(column.rows, column.rows,
               [&](auto i, auto j) { return i == j ? column(i, 0) : 0; });
}

Plain Random(int64_t rows, int64_t columns, bool is_complex, unsigned seed) {
  std::minstd_rand random(seed + 1);
  const auto next = [&] { return (random() / 64 % 512 - 255.5) / 256; };
  return Plain(rows, columns,
               [&](auto, auto) { return Number{next(), is_complex * next()}; });
}

double Distance(const Plain& got, const Plain& want) {
  if (got.rows != want.rows || got.columns != want.columns) return NAN;
  double error = 0, size = 1e-300;
  for (size_t i = 0; i < got.values.size(); ++i) {
    const Number difference = got.values[i] - want.values[i];
    if (difference != difference) return NAN;
    error = std::max(error, LargerPart(difference));
    size = std::max(size, LargerPart(want.values[i]));
  }
  return error / size;
}

double OrthogonalityError(const Plain& q) {
  return Distance(q.Adjoint() * q, Identity(q.columns));
}

template <typename T>
Stored<T>::Stored(int64_t rows, int64_t columns, bool is_column_major)
    : memory_(rows * columns, T(NAN)) {
  static_cast<Matrix<T>&>(*this) =
      (is_column_major ? ColumnMajor<T> : RowMajor<T>)(memory_.data(), rows,
                                                       columns);
}

template <typename T>
Stored<T>::Stored(const Plain& a, bool is_column_major)
    : Stored(a.rows, a.columns, is_column_major) {
  for (int64_t i = 0; i < a.rows; ++i) {
    for (int64_t j = 0; j < a.columns; ++j) {
      if constexpr (kIsComplex<T>) {
        (*this)(i, j) = T(a(i, j));
      } else {
        (*this)(i, j) = a(i, j).real();
      }
    }
  }
}

#define INSTANTIATE(T) template class Stored<T>;
SGRAPH_FOR_MATRIX_TYPES(INSTANTIATE)

}  // namespace sgraph::kernels::lapack
