#include "cc/kernels/convolution/forward.h"

#include <limits>

#include "cc/kernels/convolution/test_cases.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::convolution {
namespace {

TEST(ForwardTest, MatchesTheDefinition) {
  EXPECT_EQ(Mismatches(Convolve, false), "");
}

TEST(ForwardTest, AnInfinityReachesOnlyTheWindowsThatHoldIt) {
  for (const Problem& p :
       {ImageProblem(2, 9, 1, 3, 13, true), ImageProblem(2, 9, 21, 1, 1, true),
        ImageProblem(2, 21, 1, 1, 1, false)}) {
    TestCase<float> test(p);
    for (float& weight : test.weights) weight = 1;
    test.input.back() = std::numeric_limits<float>::infinity();
    Convolve(test.Forward());
    EXPECT_EQ(test.output, test.ExpectedOutput());
  }
}

}  // namespace
}  // namespace sgraph::kernels::convolution
