#include "cc/kernels/fusion/elementary.h"

#include <cmath>
#include <vector>

#include "cc/kernels/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

// translations_test.py measures each function over its whole domain.
TEST(ElementaryTest, MendsRareLanesInPlace) {
  for (InstructionSet set : InstructionSets()) {
    std::vector<float> x(2 * kGranule, 0.5f);
    x[3] = 1e30f, x[36] = -3e9f, x[37] = INFINITY;
    const std::vector<float> given = x;
    const Source operand = {reinterpret_cast<const std::byte*>(x.data())};
    FindElementary(Operation::kSin, DType::kF32, set)
        .run(&operand, x.data(), 38);
    for (int i = 0; i < 37; ++i) EXPECT_FLOAT_EQ(x[i], std::sin(given[i]));
    EXPECT_TRUE(std::isnan(x[37]));
    EXPECT_FALSE(FindElementary(Operation::kSin, DType::kI32, set).run);
  }
}

}  // namespace
}  // namespace sgraph::kernels
