#include "cc/kernels/fusion/operation.h"

#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

TEST(OperationTest, AUniformSourceStaysOnItsGranule) {
  EXPECT_EQ((Source{nullptr, true}.step()), 0);
  EXPECT_EQ((Source{nullptr, false}.step()), kGranule);
}

}  // namespace
}  // namespace sgraph::kernels
