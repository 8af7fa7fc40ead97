#include <string>
#include <vector>

#include "cc/pjrt_shim/testing/test_support.h"
#include "gtest/gtest.h"

extern "C" const PJRT_Api* GetPjrtApi();

namespace sgraph::testing {
namespace {

TEST(TestPlugin, IsOneNodeOfSeveral) {
  Client client(Plugin::FromApi(GetPjrtApi(), "test"),
                {{"node_id", int64_t{0}}, {"num_nodes", int64_t{3}}});
  ASSERT_EQ(client.devices().size(), 1u);
  Device device = client.devices()[0];
  EXPECT_EQ(device.ToString(), "test:2");
  EXPECT_TRUE(client.AllDeviceIds() == std::vector<int>({2, 1, 0}));
  std::vector<Buffer> pair{Upload(device, {1, 2}), Upload(device, {3, 4})};
  EXPECT_TRUE(Download(Executable(device, Add()).Execute(pair)[0]) ==
              std::vector<float>({4, 6}));
}

}  // namespace
}  // namespace sgraph::testing
