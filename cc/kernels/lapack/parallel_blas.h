#ifndef SGRAPH_CC_KERNELS_LAPACK_PARALLEL_BLAS_H_
#define SGRAPH_CC_KERNELS_LAPACK_PARALLEL_BLAS_H_

#include <functional>

#include "cc/kernels/workers.h"

namespace sgraph::kernels::lapack {

// Runs `call`, which calls LAPACK, with the large BLAS calls that LAPACK makes
// split over `workers`.
//
// OpenBLAS can run its own threaded routines on another pool, but their parts
// wait for each other, so a busy pool would hang them; and they are cut by the
// number of threads, so results would depend on that.
void WithParallelBlas(const Workers& workers,
                      const std::function<void()>& call);

}  // namespace sgraph::kernels::lapack

#endif  // SGRAPH_CC_KERNELS_LAPACK_PARALLEL_BLAS_H_
