#ifndef SGRAPH_CC_KERNELS_LAPACK_SCALING_H_
#define SGRAPH_CC_KERNELS_LAPACK_SCALING_H_

#include <cstdint>
#include <limits>
#include <vector>

#include "cc/kernels/lapack/matrix.h"

namespace sgraph::kernels::lapack {

template <typename T>
inline constexpr double kEpsilon = std::numeric_limits<Real<T>>::epsilon();

// What `Normalize` has found.
struct Scaling {
  // A power of two, or NaN if some element is not finite.
  double scale = 1;
  // The Euclidean lengths of the columns, after scaling.
  std::vector<double> lengths = {};
  // The longest over the shortest that is not zero. If this is large, the
  // matrix is called graded.
  double spread = 1;
  // Whether some columns are zero, but not all.
  bool has_zeros = false;
};

// Divides the column-major `a` by a scale, if its squares would be out of
// range. LAPACK's iterations may only see a matrix with a finite scale: others
// can make them hang.
template <typename T>
Scaling Normalize(const Matrix<T>& a);

}  // namespace sgraph::kernels::lapack

#endif  // SGRAPH_CC_KERNELS_LAPACK_SCALING_H_
