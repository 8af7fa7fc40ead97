#ifndef SGRAPH_CC_KERNELS_LAPACK_TEST_MATRICES_H_
#define SGRAPH_CC_KERNELS_LAPACK_TEST_MATRICES_H_

#include <complex>
#include <cstdint>
#include <functional>
#include <vector>

#include "cc/kernels/lapack/matrix.h"

// Plain matrices to check results with.
namespace sgraph::kernels::lapack {

using Number = std::complex<double>;

struct Plain {
  Plain(int64_t rows, int64_t columns,
        const std::function<Number(int64_t, int64_t)>& element);

  Number& operator()(int64_t i, int64_t j) { return values[i * columns + j]; }
  Number operator()(int64_t i, int64_t j) const {
    return values[i * columns + j];
  }
  Plain Transposed() const;
  Plain Adjoint() const;
  // Zero above the diagonal, or `other`.
  Plain Lower(Number other = 0) const;
  Plain Columns(int64_t count) const;
  bool operator==(const Plain&) const = default;

  int64_t rows, columns;
  std::vector<Number> values;
};

Plain operator*(const Plain& a, const Plain& b);
Plain operator*(Number factor, const Plain& a);
Plain operator+(const Plain& a, const Plain& b);
Plain Identity(int64_t n);
Plain Diagonal(const Plain& column);
// Small multiples of a power of two, which each type holds exactly.
Plain Random(int64_t rows, int64_t columns, bool is_complex, unsigned seed = 0);

// The largest difference, over the largest element of `want`; NaN if one is.
double Distance(const Plain& got, const Plain& want);
double OrthogonalityError(const Plain& q);

template <typename T>
inline constexpr double kBound = 100 * std::numeric_limits<Real<T>>::epsilon();

template <typename T>
Plain Read(const Matrix<T>& a) {
  return Plain(a.rows, a.columns,
               [&](int64_t i, int64_t j) { return Number(a(i, j)); });
}

// It has no spare room, so that a sanitizer sees any access past its end.
template <typename T>
class Stored : public Matrix<T> {
 public:
  // Full of NaN.
  Stored(int64_t rows, int64_t columns, bool is_column_major = false);
  explicit Stored(const Plain& a, bool is_column_major = false);
  Stored(const Stored&) = delete;

 private:
  std::vector<T> memory_;
};

void ForEachType(const auto& check) {
#define SGRAPH_CHECK_TYPE(T) check.template operator()<T>();
  SGRAPH_FOR_MATRIX_TYPES(SGRAPH_CHECK_TYPE)
#undef SGRAPH_CHECK_TYPE
}

}  // namespace sgraph::kernels::lapack

#endif  // SGRAPH_CC_KERNELS_LAPACK_TEST_MATRICES_H_
