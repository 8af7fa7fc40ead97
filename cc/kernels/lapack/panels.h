#ifndef SGRAPH_CC_KERNELS_LAPACK_PANELS_H_
#define SGRAPH_CC_KERNELS_LAPACK_PANELS_H_

#include <cstdint>
#include <functional>

#include "cc/kernels/workers.h"

namespace sgraph::kernels::lapack {

// A blocked factorisation, which works from the left by panels of columns.
struct Panels {
  int64_t count;  // Of the columns to factor.
  int64_t total;  // Any further ones are only updated.
  int64_t width;
  double work;  // Of all steps.
  // Of (start, width): factors a panel that all earlier ones have updated.
  std::function<void(int64_t, int64_t)> factor;
  // Of (start, width, first, count): applies that panel to later columns.
  std::function<void(int64_t, int64_t, int64_t, int64_t)> update;

  // Each step starts as soon as those that it needs have ended, so a panel is
  // factored while others are still being updated. The steps do not depend on
  // the threads.
  void Run(const Workers& workers) const;
};

}  // namespace sgraph::kernels::lapack

#endif  // SGRAPH_CC_KERNELS_LAPACK_PANELS_H_
