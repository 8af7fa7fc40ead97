#include "cc/pjrt_shim/linked_cpu_plugin.h"

#include "cc/pjrt_shim/model.h"
#include "cc/pjrt_shim/testing/test_support.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace sgraph::testing {
namespace {

using ::testing::ElementsAre;

TEST(LinkedCpuPlugin, RunsAProgramQuietly) {
  ::testing::internal::CaptureStderr();
  Device device = Client(LinkedCpuPlugin()).devices()[0];
  std::vector arguments = {Upload(device, {1, 2}), Upload(device, {10, 20})};
  EXPECT_THAT(Download(Executable(device, Add()).Execute(arguments)[0]),
              ElementsAre(11, 22));
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
}

}  // namespace
}  // namespace sgraph::testing
