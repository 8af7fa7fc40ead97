#include "cc/kernels/prefixes/kernels.h"

#include <string_view>
#include <vector>

#include "cc/pjrt_shim/base/error.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

TEST(PrefixKernelsTest, KeepTheNamesThatArtifactsStore) {
  std::vector<std::string_view> names;
  for (const Kernel& kernel : PrefixKernels()) {
    names.push_back(kernel.name);
    EXPECT_THROW(kernel.run({}), Error) << kernel.name;
  }
  EXPECT_EQ(names, (std::vector<std::string_view>{"sgraph.cumulative"}));
}

}  // namespace
}  // namespace sgraph::kernels
