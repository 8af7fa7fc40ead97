#include "cc/kernels/indexing/kernels.h"

#include "cc/pjrt_shim/base/error.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

TEST(IndexingKernelsTest, RefuseAnEmptyCall) {
  ASSERT_EQ(IndexingKernels()[0].name, "sgraph.scatter_add");
  EXPECT_THROW(IndexingKernels()[0].run({}), Error);
}

}  // namespace
}  // namespace sgraph::kernels
