#include "cc/kernels/lapack/matrix.h"

#include <xmmintrin.h>

#include <cstring>

namespace sgraph::kernels::lapack {
namespace {

// The same elements, with rows that are contiguous.
template <typename T>
Matrix<T> AsRows(const Matrix<T>& a) {
  return a.is_column_major() ? a.Transposed() : a;
}

// Transposes a square whose rows are 16 bytes long.
template <typename T>
void TransposeSquare(const T* from, int64_t from_stride, T* to,
                     int64_t to_stride) {
  constexpr int kSide = 16 / sizeof(T);
  __m128 row[kSide];
  for (int i = 0; i < kSide; ++i)
    row[i] =
        _mm_loadu_ps(reinterpret_cast<const float*>(from + i * from_stride));
  if constexpr (kSide == 4) {
    _MM_TRANSPOSE4_PS(row[0], row[1], row[2], row[3]);
  } else if constexpr (kSide == 2) {
    const __m128 first = _mm_movelh_ps(row[0], row[1]);
    row[1] = _mm_movehl_ps(row[1], row[0]);
    row[0] = first;
  }
  for (int i = 0; i < kSide; ++i)
    _mm_storeu_ps(reinterpret_cast<float*>(to + i * to_stride), row[i]);
}

// From column-major to row-major, in bands that read whole cache lines.
template <typename T>
void ChangeLayout(const Matrix<T> from, const Matrix<T> to) {
  constexpr int64_t kSide = 16 / sizeof(T), kBand = 4 * kSide, kChunk = 64;
  const int64_t rows = to.rows / kSide * kSide;
  const int64_t columns = to.columns / kSide * kSide;
  for (int64_t j0 = 0; j0 < columns; j0 += kChunk) {
    const int64_t j1 = std::min(columns, j0 + kChunk);
    for (int64_t i0 = 0; i0 < rows; i0 += kBand) {
      const int64_t i1 = std::min(rows, i0 + kBand);
      for (int64_t j = j0; j < j1; j += kSide) {
        for (int64_t i = i0; i < i1; i += kSide)
          TransposeSquare(&from(i, j), from.column_stride, &to(i, j),
                          to.row_stride);
      }
    }
  }
  for (int64_t j = columns; j < to.columns; ++j)
    for (int64_t i = 0; i < rows; ++i) to(i, j) = from(i, j);
  for (int64_t i = rows; i < to.rows; ++i)
    for (int64_t j = 0; j < to.columns; ++j) to(i, j) = from(i, j);
}

}  // namespace

template <typename T>
void Copy(const Matrix<T>& from, const Matrix<T>& to) {
  if (to.size() == 0) return;
  const bool flips = to.column_stride != 1;
  const Matrix<T> source = flips ? from.Transposed() : from;
  const Matrix<T> target = flips ? to.Transposed() : to;
  if (source.column_stride != 1) return ChangeLayout(source, target);
  const int64_t width = target.columns;
  if (source.row_stride == width && target.row_stride == width) {
    std::memmove(target.data, source.data, to.size() * sizeof(T));
    return;
  }
  for (int64_t i = 0; i < target.rows; ++i)
    std::memmove(&target(i, 0), &source(i, 0), width * sizeof(T));
}

template <typename T>
void Copy(const Workers& workers, const Matrix<T>& from, const Matrix<T>& to) {
  Pieces(to.rows, to.size() * kElementWork<T>, 128)
      .ForEach(workers, [&](int64_t first, int64_t count) {
        Copy(from.Rows(first, count), to.Rows(first, count));
      });
}

template <typename T>
void Fill(const Matrix<T>& out, T value) {
  const Matrix<T> a = AsRows(out);
  if (a.row_stride == a.columns) {
    std::fill_n(a.data, a.size(), value);
    return;
  }
  for (int64_t i = 0; i < a.rows; ++i)
    std::fill_n(a.data + i * a.row_stride, a.columns, value);
}

template <typename T>
void SetIdentity(const Matrix<T>& out, int64_t first_row) {
  Fill(out, T(0));
  for (int64_t j = 0; j < std::min(out.columns, out.rows - first_row); ++j)
    out(first_row + j, j) = 1;
}

template <typename T>
bool AreModerate(const Matrix<T>& matrix) {
  const Matrix<T> a = AsRows(matrix);
  const int64_t parts = a.columns * (1 + kIsComplex<T>);
  // In a form that the compiler vectorizes.
  Real<T> flag = 0;
  for (int64_t i = 0; i < a.rows; ++i) {
    const auto* row = reinterpret_cast<Real<T>*>(a.data + i * a.row_stride);
    for (int64_t j = 0; j < parts; ++j)
      flag = std::abs(row[j]) < kHuge<T> ? flag : 1;
  }
  return flag == 0;
}

template <typename T>
bool IsDiagonalModerate(const Matrix<T>& a) {
  for (int64_t i = 0; i < a.rows; ++i) {
    if (!IsModerate(a(i, i))) return false;
  }
  return true;
}

#define INSTANTIATE(T)                                                    \
  template void Copy(const Matrix<T>&, const Matrix<T>&);                 \
  template void Copy(const Workers&, const Matrix<T>&, const Matrix<T>&); \
  template void Fill(const Matrix<T>&, T);                                \
  template void SetIdentity(const Matrix<T>&, int64_t);                   \
  template bool AreModerate(const Matrix<T>&);                            \
  template bool IsDiagonalModerate(const Matrix<T>&);
SGRAPH_FOR_MATRIX_TYPES(INSTANTIATE)

}  // namespace sgraph::kernels::lapack
