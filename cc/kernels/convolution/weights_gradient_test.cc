#include "cc/kernels/convolution/weights_gradient.h"

#include <limits>
#include <vector>

#include "cc/kernels/convolution/test_cases.h"
#include "cc/kernels/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::convolution {
namespace {

TEST(WeightsGradientTest, MatchesTheDefinition) {
  EXPECT_EQ(Mismatches(WeightsGradient, true), "");
}

TEST(WeightsGradientTest, AnInfinityReachesOnlyTheTapsThatMeetIt) {
  for (const Problem& p :
       {ImageProblem(2, 9, 1, 3, 13, true), ImageProblem(2, 9, 21, 1, 1, true),
        ImageProblem(2, 21, 1, 1, 1, false)}) {
    TestCase<float> test(p);
    for (float& cotangent : test.output) cotangent = 1;
    test.input.back() = std::numeric_limits<float>::infinity();
    WeightsGradient(test.Gradient());
    EXPECT_EQ(test.weights, test.ExpectedGradient());
  }
}

TEST(WeightsGradientTest, LongSumsAreAccurateAndTheSameOnAnyThreads) {
  TestCase<float> test(ImageProblem(4, 1000, 1, 1, 1, true));
  for (float& x : test.input) x = 0.1f;
  for (float& cotangent : test.output) cotangent = 1;
  Call call = test.Gradient();
  WeightsGradient(call);
  const std::vector<float> alone = test.weights;
  EXPECT_NEAR(alone[4], 4e5, 4);
  call.workers = TestWorkers(5);
  WeightsGradient(call);
  EXPECT_EQ(test.weights, alone);
}

}  // namespace
}  // namespace sgraph::kernels::convolution
