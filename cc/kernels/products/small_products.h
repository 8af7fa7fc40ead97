#ifndef SGRAPH_CC_KERNELS_PRODUCTS_SMALL_PRODUCTS_H_
#define SGRAPH_CC_KERNELS_PRODUCTS_SMALL_PRODUCTS_H_

#include "cc/kernels/instruction_set.h"
#include "cc/kernels/products/product.h"

namespace sgraph::kernels {

inline constexpr int kSmallSide = 8;

// Whether the right factor fits in registers, and needs no widening.
bool IsSmall(const Product& product);

// Multiplies on one thread, with next to no set-up for each matrix of a batch.
// The product is small, and the rows of its result are contiguous.
void MultiplySmall(const Product& product, InstructionSet set);

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_PRODUCTS_SMALL_PRODUCTS_H_
