#ifndef SGRAPH_CC_KERNELS_LAPACK_DETERMINANT_H_
#define SGRAPH_CC_KERNELS_LAPACK_DETERMINANT_H_

#include <cstdint>

#include "cc/kernels/lapack/matrix.h"
#include "cc/kernels/workers.h"

namespace sgraph::kernels::lapack {

// Of `count` matrices that follow each other in memory, from `first`. Each is
// its value times 2 to its exponent, where the value is in range. If
// `exponents` is null, a value leaves the range only if the determinant does.
template <typename T>
void Determinants(const Workers& workers, const Matrix<T>& first, int64_t count,
                  T* values, int32_t* exponents);

}  // namespace sgraph::kernels::lapack

#endif  // SGRAPH_CC_KERNELS_LAPACK_DETERMINANT_H_
