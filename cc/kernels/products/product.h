#ifndef SGRAPH_CC_KERNELS_PRODUCTS_PRODUCT_H_
#define SGRAPH_CC_KERNELS_PRODUCTS_PRODUCT_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "cc/kernels/call.h"
#include "cc/pjrt_shim/base/tensor_type.h"

namespace sgraph::kernels {

// One loop of a product, with its stride in bytes through each array.
struct ProductAxis {
  int64_t size = 1, left = 0, right = 0, result = 0;
};

struct Factor {
  DType dtype;
  int64_t element_size;
  const std::byte* data;
  // That of the whole array, up to which a kernel may read more than it needs.
  const std::byte* end;
};

// result[b, i, j] is the sum over k of left[b, i, k] * right[b, k, j], where b,
// i, j and k run over `batch`, `rows`, `columns` and `depth`. None is empty.
struct Product {
  Factor left, right;
  DType dtype;
  int64_t element_size;
  std::byte* result;
  ProductAxis batch, rows, columns, depth;

  // The part from `start` along `axis`, of at most `count` steps.
  Product Slice(ProductAxis Product::* axis, int64_t start,
                int64_t count) const;
  // The same sums, with the factors swapped, and so the rows and the columns.
  Product Transposed() const;

  void Advance(const ProductAxis& axis, int64_t steps) {
    left.data += steps * axis.left;
    right.data += steps * axis.right;
    result += steps * axis.result;
  }
};

struct ProductCall {
  Product product;
  // Further batch axes, around the product's own.
  std::vector<ProductAxis> outer;

  ProductCall Transposed() const;
};

// Checks that a call stays within its operands, and fills its result once. It
// is transposed if that makes the result's rows contiguous.
//
// Operands: left, right, then a scalar index for each that is `stacked`. It is
// clamped, and picks along the first axis.
// Attributes, which count elements:
//   axes: (size, left stride, right stride, result stride) for the depth, the
//     columns, the rows, and then any batch axes, from the innermost.
//   offsets, stacked: one number for each factor.
ProductCall ReadProductCall(const Call& call);

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_PRODUCTS_PRODUCT_H_
