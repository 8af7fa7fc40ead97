#ifndef SGRAPH_CC_KERNELS_LAPACK_LONG_PRODUCT_H_
#define SGRAPH_CC_KERNELS_LAPACK_LONG_PRODUCT_H_

#include <cmath>
#include <cstdint>

#include "cc/kernels/lapack/matrix.h"

namespace sgraph::kernels::lapack {

// Well within the range of float.
template <typename T>
bool IsInRange(T x) {
  return (LargerPart(x) > 1e-30) & (LargerPart(x) < 1e30);
}

// A product of any magnitude: `value` times 2 to the `exponent`.
template <typename T>
struct LongProduct {
  InDouble<T> value = 1;
  int32_t exponent = 0;

  void Multiply(InDouble<T> factor) {
    value = InRange(value * InRange(factor));
  }

  // It leaves the range only if the result does.
  InDouble<T> Times(InDouble<T> factor) const {
    if (exponent == 0) return value * factor;
    LongProduct product = *this;
    product.Multiply(factor);
    return Shifted(product.value, product.exponent);
  }

 private:
  static InDouble<T> Shifted(InDouble<T> x, int shift) {
    if constexpr (kIsComplex<T>) {
      return {std::ldexp(x.real(), shift), std::ldexp(x.imag(), shift)};
    } else {
      return std::ldexp(x, shift);
    }
  }

  InDouble<T> InRange(InDouble<T> x) {
    if (IsInRange(x) || !std::isnormal(LargerPart(x))) return x;
    const int shift = std::ilogb(LargerPart(x));
    exponent += shift;
    return Shifted(x, -shift);
  }
};

}  // namespace sgraph::kernels::lapack

#endif  // SGRAPH_CC_KERNELS_LAPACK_LONG_PRODUCT_H_
