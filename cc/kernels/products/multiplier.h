#ifndef SGRAPH_CC_KERNELS_PRODUCTS_MULTIPLIER_H_
#define SGRAPH_CC_KERNELS_PRODUCTS_MULTIPLIER_H_

#include "cc/kernels/instruction_set.h"
#include "cc/kernels/products/microkernels.h"
#include "cc/kernels/products/packing.h"
#include "cc/kernels/products/product.h"

namespace sgraph::kernels {

// Three ways to multiply on one thread. In each, the order of a sum depends on
// the depth and its strides, and not on which rows and columns are asked for.
class Multiplier {
 public:
  // For products of these dtypes. Throws Error if it has no kernels for them.
  Multiplier(const Product& product, InstructionSet set);

  // Packs blocks of the right factor that fit the second-level cache, and runs
  // strips of the left one past them. The result's rows are contiguous.
  void Blocked(const Product& product) const;

  // These are for few rows. They read the right factor once, as it is stored.
  // Its rows are contiguous for the first, and its columns for the second.
  void ByRows(const Product& product) const;
  void ByColumns(const Product& product) const;

 private:
  // Points `strip` at the left factor, after packing it if need be.
  void ReadLeftRows(const Product& product, bool packs, std::byte* memory,
                    Strip& strip) const;
  void RunLeftPast(const Product& block, std::byte* memory, Strip& strip) const;

  const Microkernels* wide_;    // For a right factor of the result's dtype.
  const Microkernels* stored_;  // For the right factor as it is.
  const Packers* left_;
  const Packers* right_;
};

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_PRODUCTS_MULTIPLIER_H_
