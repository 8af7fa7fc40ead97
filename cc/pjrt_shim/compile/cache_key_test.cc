#include "cc/pjrt_shim/compile/cache_key.h"

#include <cstdlib>

#include "cc/pjrt_shim/testing/test_support.h"
#include "gtest/gtest.h"

namespace sgraph {
namespace {

TEST(CacheKey, FollowsAllThatDecidesTheCode) {
  const Device device = testing::CpuClient().devices()[0];
  const auto key = CacheKey(device, "a", "o");
  ASSERT_TRUE(key);
  EXPECT_NE(key, CacheKey(device, "b", "o"));
  EXPECT_NE(key, CacheKey(device, "a", "p"));
  EXPECT_NE(key, CacheKey(testing::CpuClient(2).devices()[0], "a", "o"));
  EXPECT_FALSE(CacheKey(device, "a", "xla_dump_to"));
  // The plugin has started, and will not read this.
  setenv("XLA_FLAGS", "--xla_cpu_max_isa=AVX", 1);
  EXPECT_EQ(key, CacheKey(testing::CpuClient().devices()[0], "a", "o"));
}

}  // namespace
}  // namespace sgraph
