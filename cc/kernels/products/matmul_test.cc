#include "cc/kernels/products/matmul.h"

#include <vector>

#include "cc/kernels/products/test_products.h"
#include "cc/pjrt_shim/base/error.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

using enum DType;

TEST(MatmulTest, BitsDoNotDependOnTheThreads) {
  for (ProductShape shape : {ProductShape{1, 150, 400, 290},
                             {1, 3, 700, 2100},
                             {2, 9, 9000, 21},
                             {9, 40, 70, 50}}) {
    for (shape.layout = 0; shape.layout < 8; ++shape.layout) {
      TestProduct<float> test(kF32, kF32, shape);
      for (float& x : test.left.values) x /= 7;
      for (InstructionSet set : InstructionSets()) {
        Matmul(test.AsCall(set, 1));
        const std::vector<float> alone = test.result.values;
        for (int threads : {2, 7}) {
          Matmul(test.AsCall(set, threads));
          ASSERT_TRUE(test.result.values == alone) << shape.layout;
        }
      }
    }
  }
}

TEST(MatmulTest, EachWayGivesTheProduct) {
  for (ProductShape shape : {ProductShape{1, 70, 300, 90},
                             {1, 1, 700, 500},
                             {1, 500, 700, 2},
                             {2, 3, 40000, 4},
                             {3, 1, 5, 1}}) {
    for (shape.layout = 0; shape.layout < 8; ++shape.layout) {
      TestProduct<float> test(kF32, kF32, shape);
      Matmul(test.AsCall(BestInstructionSet(), 3));
      ASSERT_TRUE(test.result.values == test.Expected()) << shape.layout;
    }
  }
}

TEST(MatmulTest, LongSumsOfEqualTermsStayAccurate) {
  for (int layout = 0; layout < 4; ++layout) {
    TestProduct<float> test(kF32, kF32, {1, 2, 500003, 2, layout});
    test.left.values.assign(test.left.values.size(), 0.1f);
    test.right.values.assign(test.right.values.size(), 1);
    for (InstructionSet set : InstructionSets()) {
      Matmul(test.AsCall(set));
      for (float sum : test.result.values) EXPECT_NEAR(sum / 50000.3, 1, 1e-5);
    }
  }
}

TEST(MatmulTest, RefusesOtherDtypes) {
  TestProduct<float, int32_t> integers(kF32, kI32, {1, 2, 2, 2});
  EXPECT_THROW(Matmul(integers.AsCall()), Error);
  TestProduct<double, float> mixed(kF64, kF32, {1, 2, 2, 2});
  EXPECT_THROW(Matmul(mixed.AsCall()), Error);
}

}  // namespace
}  // namespace sgraph::kernels
