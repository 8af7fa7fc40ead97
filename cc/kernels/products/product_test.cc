#include "cc/kernels/products/product.h"

#include <cstdint>
#include <limits>

#include "cc/kernels/products/test_products.h"
#include "cc/pjrt_shim/base/error.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

using enum DType;

TEST(ProductTest, TransposesAResultThatIsStoredByColumns) {
  TestProduct<float, int8_t> test(kF32, kI8, {2, 3, 4, 5, 4});
  const Product p = ReadProductCall(test.AsCall()).product;
  EXPECT_EQ(p.left.dtype, kI8);
  EXPECT_EQ(p.rows.size, 5);
  EXPECT_EQ(p.columns.result, 4);
  EXPECT_EQ(p.batch.left, 20);
  EXPECT_EQ(p.batch.right, 48);
  const Product last = p.Slice(&Product::rows, 3, 4);
  EXPECT_EQ(last.rows.size, 2);
  EXPECT_EQ(last.result - p.result, 36);
}

TEST(ProductTest, ClampsTheIndexIntoAStack) {
  TestProduct<float> test(kF32, kF32, {1, 3, 4, 5});
  test.right = TestArray<float>(kF32, {3, 20});
  test.stacked = {0, 1};
  TestArray<int32_t> index(kI32, {});
  Call call = test.AsCall();
  EXPECT_THROW(ReadProductCall(call), Error);
  call.operands.push_back(index);
  for (auto [given, row] : {std::pair{-5, 0}, {1, 1}, {3, 2}}) {
    index.values[0] = given;
    EXPECT_EQ(
        static_cast<const void*>(ReadProductCall(call).product.right.data),
        &test.right.values[20 * row]);
  }
  call.operands[2].dtype = kF32;
  EXPECT_THROW(ReadProductCall(call), Error);
}

TEST(ProductTest, RefusesAxesThatLeaveItsArrays) {
  TestProduct<float> test(kF32, kF32, {2, 3, 4, 5});
  for (auto* numbers : {&test.axes, &test.offsets}) {
    for (int64_t& number : *numbers) {
      const int64_t valid = number;
      for (int64_t wrong :
           {valid + 1, int64_t{-1}, std::numeric_limits<int64_t>::max()}) {
        number = wrong;
        EXPECT_THROW(ReadProductCall(test.AsCall()), Error);
      }
      number = valid;
    }
  }
  test.axes.resize(12);  // Which would leave half of the result unwritten.
  EXPECT_THROW(ReadProductCall(test.AsCall()), Error);
  test.axes.clear();
  EXPECT_THROW(ReadProductCall(test.AsCall()), Error);
}

}  // namespace
}  // namespace sgraph::kernels
