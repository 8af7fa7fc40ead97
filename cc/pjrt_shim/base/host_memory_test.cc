#include "cc/pjrt_shim/base/host_memory.h"

#include "cc/pjrt_shim/base/error.h"
#include "gtest/gtest.h"

namespace sgraph {
namespace {

TEST(CheckFitsInHostMemory, RefusesMoreThanTheMachineHas) {
  EXPECT_NO_THROW(CheckFitsInHostMemory(1 << 20));
  EXPECT_THROW(CheckFitsInHostMemory(uint64_t{1} << 55), Error);
}

}  // namespace
}  // namespace sgraph
