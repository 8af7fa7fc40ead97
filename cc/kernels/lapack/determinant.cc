#include "cc/kernels/lapack/determinant.h"

#include <cmath>

#include "cc/kernels/lapack/lu.h"
#include "cc/kernels/scratch.h"

namespace sgraph::kernels::lapack {
namespace {

constexpr int64_t kSmall = 8;

template <typename T>
T TimesPowerOfTwo(T x, int exponent) {
  if constexpr (kIsComplex<T>) {
    return {std::ldexp(x.real(), exponent), std::ldexp(x.imag(), exponent)};
  } else {
    return std::ldexp(x, exponent);
  }
}

template <typename T>
T ByElimination(const Workers& workers, const Matrix<T>& a, T* memory,
                int32_t* rows) {
  const Matrix<T> lu = RowMajor(memory, a.rows, a.rows);
  InDouble<T> product = FactorLu(workers, a, lu, rows);
  int exponent = 0;
  const auto near_one = [&](InDouble<T> x) {
    const double size = LargerPart(x);
    if ((size > 1e-100 && size < 1e100) || !std::isnormal(size)) return x;
    exponent += std::ilogb(size);
    return TimesPowerOfTwo(x, -std::ilogb(size));
  };
  for (int64_t i = 0; i < a.rows; ++i)
    product = near_one(product * near_one(lu(i, i)));
  return T(exponent == 0 ? product : TimesPowerOfTwo(product, exponent));
}

}  // namespace

template <typename T>
T Determinant(const Workers& workers, const Matrix<T>& a) {
  if (a.rows > kSmall) {
    return ByElimination(workers, a, Scratch<T>(a.size()).data(),
                         Scratch<int32_t>(a.rows).data());
  }
  Real<T> memory[2 * kSmall * kSmall];  // Complex numbers would be zeroed.
  int32_t rows[kSmall];
  return ByElimination(workers, a, reinterpret_cast<T*>(memory), rows);
}

#define INSTANTIATE(T) template T Determinant(const Workers&, const Matrix<T>&);
SGRAPH_FOR_MATRIX_TYPES(INSTANTIATE)

}  // namespace sgraph::kernels::lapack
