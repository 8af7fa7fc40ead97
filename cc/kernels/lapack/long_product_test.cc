#include "cc/kernels/lapack/long_product.h"

#include "gtest/gtest.h"

namespace sgraph::kernels::lapack {
namespace {

TEST(LongProductTest, ComesBackFromBeyondTheRange) {
  LongProduct<double> product;
  for (double factor : {0x3p900, 0x1p900, -0x1p-500}) product.Multiply(factor);
  EXPECT_EQ(product.Times(1), -INFINITY);
  EXPECT_EQ(product.Times(0), 0);
  EXPECT_EQ(product.Times(0x1p-1000), -0x3p300);
}

}  // namespace
}  // namespace sgraph::kernels::lapack
