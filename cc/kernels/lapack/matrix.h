#ifndef SGRAPH_CC_KERNELS_LAPACK_MATRIX_H_
#define SGRAPH_CC_KERNELS_LAPACK_MATRIX_H_

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>

#include "cc/kernels/lapack/pieces.h"
#include "cc/kernels/openblas/library.h"
#include "cc/kernels/scratch.h"
#include "cc/kernels/workers.h"

// Applies MACRO to each type of element, as for explicit instantiations.
#define SGRAPH_FOR_MATRIX_TYPES(MACRO) \
  MACRO(float)                         \
  MACRO(double) MACRO(std::complex<float>) MACRO(std::complex<double>)

namespace sgraph::kernels::lapack {

using openblas::kIsComplex;
using openblas::Real;

template <typename T>
using InDouble =
    std::conditional_t<kIsComplex<T>, std::complex<double>, double>;

// The work of a multiply-add in a matrix product, and of one that must load an
// element of a matrix or of moving one.
template <typename T>
inline constexpr double kProductWork = sizeof(T) / 4 * (kIsComplex<T> ? 2 : 1);
template <typename T>
inline constexpr double kElementWork = sizeof(T);

template <typename T>
T Conj(T x) {
  if constexpr (kIsComplex<T>) return std::conj(x);
  return x;
}

// The square of the magnitude.
template <typename T>
Real<T> Squared(T x) {
  if constexpr (kIsComplex<T>) {
    return x.real() * x.real() + x.imag() * x.imag();
  } else {
    return x * x;
  }
}

// The larger magnitude of the two parts. It may miss a NaN.
template <typename T>
Real<T> LargerPart(T x) {
  if constexpr (kIsComplex<T>) {
    return std::max(std::abs(x.real()), std::abs(x.imag()));
  } else {
    return std::abs(x);
  }
}

// OpenBLAS divides by multiplying with a reciprocal, which is flushed to zero
// if the divisor is not below this.
template <typename T>
inline constexpr Real<T> kHuge = std::numeric_limits<Real<T>>::max() / 65536;

// False for NaN too.
template <typename T>
bool IsModerate(T x) {
  return (std::abs(std::real(x)) < kHuge<T>)&(std::abs(std::imag(x)) <
                                              kHuge<T>);
}

// A view. One of the strides is 1.
template <typename T>
struct Matrix {
  T* data;
  int64_t rows, columns;
  int64_t row_stride, column_stride;

  T& operator()(int64_t row, int64_t column) const {
    return data[row * row_stride + column * column_stride];
  }
  Matrix Block(int64_t row, int64_t column, int64_t height,
               int64_t width) const {
    return {data + row * row_stride + column * column_stride, height, width,
            row_stride, column_stride};
  }
  Matrix Rows(int64_t first, int64_t count) const {
    return Block(first, 0, count, columns);
  }
  Matrix Columns(int64_t first, int64_t count) const {
    return Block(0, first, rows, count);
  }
  Matrix RowsFrom(int64_t first) const { return Rows(first, rows - first); }
  Matrix Transposed() const {
    return {data, columns, rows, column_stride, row_stride};
  }

  int64_t size() const { return rows * columns; }
  bool is_column_major() const {
    return row_stride == 1 && column_stride >= rows;
  }
  // As BLAS calls it.
  int64_t leading_dimension() const {
    return std::max<int64_t>(is_column_major() ? column_stride : row_stride, 1);
  }
};

template <typename T>
Matrix<T> RowMajor(T* data, int64_t rows, int64_t columns) {
  return {data, rows, columns, columns, 1};
}

template <typename T>
Matrix<T> ColumnMajor(T* data, int64_t rows, int64_t columns) {
  return {data, rows, columns, 1, rows};
}

// An uninitialized column-major matrix with its own memory.
template <typename T>
class Workspace : public Matrix<T> {
 public:
  Workspace(int64_t rows, int64_t columns)
      : Matrix<T>{nullptr, rows, columns, 1, Stride(rows)},
        memory_(this->column_stride * columns) {
    this->data = memory_.data();
  }

 private:
  // Long columns start on a cache line, but not all in one set of the cache.
  static int64_t Stride(int64_t rows) {
    constexpr int64_t kLine = 64 / sizeof(T);
    if (rows < 64) return std::max<int64_t>(rows, 1);
    return (CeilDiv(rows, kLine) | 1) * kLine;
  }

  Scratch<T> memory_;
};

// Sets each element to `value(row, column)`, in an order that suits reading
// another matrix of either layout.
template <typename T>
void Generate(const Matrix<T>& out, const auto& value) {
  constexpr int64_t kTile = 16;
  const auto by_tiles = [](int64_t outer, int64_t inner, const auto& set) {
    for (int64_t i0 = 0; i0 < outer; i0 += kTile) {
      const int64_t i1 = std::min(outer, i0 + kTile);
      for (int64_t j0 = 0; j0 < inner; j0 += 4 * kTile) {
        const int64_t j1 = std::min(inner, j0 + 4 * kTile);
        for (int64_t i = i0; i < i1; ++i)
          for (int64_t j = j0; j < j1; ++j) set(i, j);
      }
    }
  };
  if (out.is_column_major()) {
    by_tiles(out.columns, out.rows, [&](int64_t j, int64_t i) {
      out.data[j * out.column_stride + i] = value(i, j);
    });
  } else {
    by_tiles(out.rows, out.columns, [&](int64_t i, int64_t j) {
      out.data[i * out.row_stride + j] = value(i, j);
    });
  }
}

template <typename T>
void Generate(const Workers& workers, const Matrix<T>& out, const auto& value) {
  Pieces(out.rows, out.size() * kElementWork<T>, 128)
      .ForEach(workers, [&](int64_t first, int64_t count) {
        Generate(out.Rows(first, count),
                 [&](int64_t i, int64_t j) { return value(first + i, j); });
      });
}

// The shapes are equal, and the layouts need not be.
template <typename T>
void Copy(const Matrix<T>& from, const Matrix<T>& to);
template <typename T>
void Copy(const Workers& workers, const Matrix<T>& from, const Matrix<T>& to);

template <typename From, typename To>
void Convert(const Workers& workers, const Matrix<From>& from,
             const Matrix<To>& to) {
  if constexpr (std::is_same_v<From, To>) {
    Copy(workers, from, to);
  } else {
    Generate(workers, to, [&](int64_t i, int64_t j) { return To(from(i, j)); });
  }
}

template <typename T>
void Fill(const Matrix<T>& out, T value);

// Ones on the diagonal that starts in this row, and zeros elsewhere.
template <typename T>
void SetIdentity(const Matrix<T>& out, int64_t first_row = 0);

template <typename T>
bool AreModerate(const Matrix<T>& a);
template <typename T>
bool IsDiagonalModerate(const Matrix<T>& a);

}  // namespace sgraph::kernels::lapack

#endif  // SGRAPH_CC_KERNELS_LAPACK_MATRIX_H_
