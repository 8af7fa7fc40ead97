#include "cc/kernels/products/kernels.h"

#include "cc/pjrt_shim/base/error.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

TEST(ProductKernelsTest, OnlyTheOneOfOpenblasMayBeMissing) {
  ASSERT_EQ(ProductKernels().size(), 2u);
  for (const Kernel& kernel : ProductKernels()) {
    EXPECT_EQ(!kernel.is_available, kernel.name == "sgraph.matmul");
    EXPECT_THROW(kernel.run({}), Error);
  }
}

}  // namespace
}  // namespace sgraph::kernels
