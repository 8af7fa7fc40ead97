#include "cc/kernels/call.h"

#include "cc/pjrt_shim/base/error.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

TEST(CallTest, CountsElementsPastThirtyTwoBits) {
  const int64_t shape[] = {1 << 20, 1 << 20};
  EXPECT_EQ((Array{DType::kU8, shape, nullptr}.size()), int64_t{1} << 40);
  EXPECT_EQ((Array{DType::kU8, {}, nullptr}.size()), 1);
}

TEST(CallTest, FindsAttributesByName) {
  const int64_t one[] = {7}, two[] = {1, 2};
  const Call call{.attributes = {{"one", one}, {"two", two}}};
  EXPECT_EQ(call.Int("one"), 7);
  EXPECT_EQ(call.Ints("two").back(), 2);
  EXPECT_THROW(call.Int("two"), Error);
}

TEST(CallTest, RefusesWhatIsNotThere) {
  const Call call;
  EXPECT_THROW(call.operand(0), Error);
  EXPECT_THROW(call.result(0), Error);
  EXPECT_THROW(call.Ints("axis"), Error);
}

}  // namespace
}  // namespace sgraph::kernels
