#include "cc/kernels/layout/kernels.h"

#include <string_view>
#include <vector>

#include "cc/pjrt_shim/base/error.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

TEST(LayoutKernelsTest, KeepTheNamesThatArtifactsStore) {
  std::vector<std::string_view> names;
  for (const Kernel& kernel : LayoutKernels()) {
    names.push_back(kernel.name);
    EXPECT_THROW(kernel.run({}), Error) << kernel.name;
  }
  EXPECT_EQ(names, (std::vector<std::string_view>{"sgraph.transpose",
                                                  "sgraph.transpose_and_add"}));
}

}  // namespace
}  // namespace sgraph::kernels
