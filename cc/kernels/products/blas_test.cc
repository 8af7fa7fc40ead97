#include "cc/kernels/products/blas.h"

#include <cmath>
#include <complex>

#include "cc/kernels/products/test_products.h"
#include "cc/pjrt_shim/base/error.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

using enum DType;

template <typename T>
void CheckShape(DType dtype, ProductShape shape) {
  TestProduct<T> test(dtype, dtype, shape);
  for (T& x : test.left.values) x += T(0, 1);
  for (T& x : test.right.values) x *= T(1, -2);
  test.result.values.assign(test.result.values.size(), T(NAN));
  BlasMatmul(test.AsCall(BestInstructionSet(), 2));
  ASSERT_TRUE(test.result.values == test.Expected())
      << shape.rows << " by " << shape.columns << " in " << shape.layout;
}

TEST(BlasTest, MatricesAndVectorsInEachLayout) {
  for (ProductShape shape : {ProductShape{2, 5, 7, 9},
                             {1, 70, 60, 49},
                             {1, 1, 2100, 33},
                             {2, 300, 90, 1},
                             {1, 3, 1, 4}}) {
    for (shape.layout = 0; shape.layout < 8; ++shape.layout) {
      CheckShape<std::complex<float>>(kC64, shape);
      CheckShape<std::complex<double>>(kC128, shape);
    }
  }
}

TEST(BlasTest, BitsDoNotDependOnTheThreads) {
  TestProduct<std::complex<float>> test(kC64, kC64, {1, 150, 200, 170});
  test.left.Randomize(0);
  BlasMatmul(test.AsCall(BestInstructionSet(), 1));
  const auto alone = test.result.values;
  BlasMatmul(test.AsCall(BestInstructionSet(), 5));
  EXPECT_TRUE(test.result.values == alone);
}

TEST(BlasTest, RefusesWhatBlasCannotTake) {
  TestProduct<float> real(kF32, kF32, {1, 2, 2, 2});
  EXPECT_THROW(BlasMatmul(real.AsCall()), Error);
  TestProduct<std::complex<float>> overlapping(kC64, kC64, {1, 3, 4, 5});
  overlapping.axes[9] = 2;
  EXPECT_THROW(BlasMatmul(overlapping.AsCall()), Error);
}

}  // namespace
}  // namespace sgraph::kernels
