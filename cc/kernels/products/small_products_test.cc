#include "cc/kernels/products/small_products.h"

#include <algorithm>
#include <vector>

#include "cc/kernels/products/test_products.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

template <typename T>
void CheckInParts(DType dtype, ProductShape shape) {
  TestProduct<T> test(dtype, dtype, shape);
  const Product p = ReadProductCall(test.AsCall()).product;
  const std::vector<T> expected = test.Expected();
  ASSERT_TRUE(IsSmall(p));
  for (InstructionSet set : InstructionSets()) {
    for (auto axis : {&Product::batch, &Product::rows}) {
      std::ranges::fill(test.result.values, 0.5f);
      // Backwards, so that a store beyond a part would spoil another.
      for (int64_t start = ((p.*axis).size - 1) & -2; start >= 0; start -= 2)
        MultiplySmall(p.Slice(axis, start, 2), set);
      ASSERT_EQ(test.result.values, expected);
    }
  }
}

TEST(SmallProductsTest, EachSizeAndLayout) {
  for (int64_t depth = 1; depth <= kSmallSide; ++depth) {
    for (int64_t columns = 1; columns <= kSmallSide; ++columns) {
      for (int layout = 0; layout < 8; ++layout) {
        CheckInParts<float>(DType::kF32, {3, 5, depth, columns, layout});
        CheckInParts<double>(DType::kF64,
                             {3, 1 + layout, depth, columns, layout});
      }
    }
  }
}

TEST(SmallProductsTest, NarrowFactorsAreNotSmall) {
  TestProduct<float, int8_t> test(DType::kF32, DType::kI8, {1, 2, 2, 2});
  EXPECT_FALSE(IsSmall(ReadProductCall(test.AsCall()).product));
}

}  // namespace
}  // namespace sgraph::kernels
