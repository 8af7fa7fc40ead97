#include "cc/kernels/convolution/kernels.h"

#include "cc/kernels/convolution/test_cases.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::convolution {
namespace {

TEST(KernelsTest, EachNameRunsItsKernel) {
  const auto kernels = ConvolutionKernels();
  ASSERT_EQ(kernels.size(), 2u);
  TestCase<float> test(ImageProblem(2, 4, 2, 3, 5, true));
  EXPECT_EQ(kernels[0].name, "sgraph.conv");
  kernels[0].run(test.Forward());
  EXPECT_EQ(test.output, test.ExpectedOutput());
  EXPECT_EQ(kernels[1].name, "sgraph.conv_weights_gradient");
  kernels[1].run(test.Gradient());
  EXPECT_EQ(test.weights, test.ExpectedGradient());
}

}  // namespace
}  // namespace sgraph::kernels::convolution
