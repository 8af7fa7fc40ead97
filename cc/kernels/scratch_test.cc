#include "cc/kernels/scratch.h"

#include <algorithm>

#include "cc/pjrt_shim/base/error.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

TEST(ScratchTest, StartsOnACacheLine) {
  for (size_t count : {0, 1, 7, 100000}) {
    const Scratch<double> scratch(count);
    std::fill_n(scratch.data(), count, 1.0);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(scratch.data()) % 64, 0u);
  }
}

TEST(ScratchTest, RefusesMoreThanTheMachineHas) {
  EXPECT_THROW(Scratch<double>(size_t{1} << 50), Error);
  EXPECT_THROW(Scratch<double>(SIZE_MAX / 4), std::bad_alloc);
}

}  // namespace
}  // namespace sgraph::kernels
