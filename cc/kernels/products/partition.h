#ifndef SGRAPH_CC_KERNELS_PRODUCTS_PARTITION_H_
#define SGRAPH_CC_KERNELS_PRODUCTS_PARTITION_H_

#include <cstdint>
#include <functional>

#include "cc/kernels/products/product.h"
#include "cc/kernels/workers.h"

namespace sgraph::kernels {

// How a way of multiplying on one thread wants a product to be cut.
struct Granularity {
  // Parts are multiples of these, but for the last.
  int64_t row_multiple, column_multiple;
  // Parts that are shorter than these lose speed.
  int64_t rows, columns, depth;
  // Sums of more terms lose accuracy, so they are added in pairs of halves.
  int64_t max_depth;
  // Whether bits depend on where rows and columns are cut.
  bool has_fixed_cuts = false;
};

// Cuts a product into parts, and shares them among the workers. The order of
// each sum depends on the shape alone.
void MultiplyInParts(const ProductCall& call, const Granularity& granularity,
                     const Workers& workers,
                     const std::function<void(const Product&)>& multiply);

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_PRODUCTS_PARTITION_H_
