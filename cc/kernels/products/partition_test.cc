#include "cc/kernels/products/partition.h"

#include <algorithm>
#include <atomic>

#include "cc/kernels/products/test_products.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

using enum DType;

constexpr Granularity kFine = {.row_multiple = 2,
                               .column_multiple = 4,
                               .rows = 8,
                               .columns = 8,
                               .depth = 128,
                               .max_depth = 256};

void Multiply(const Product& p) {
  EXPECT_LE(p.depth.size, kFine.max_depth);
  for (int64_t b = 0; b < p.batch.size; ++b) {
    for (int64_t i = 0; i < p.rows.size * p.columns.size; ++i) {
      Product one = p.Slice(&Product::batch, b, 1);
      one.Advance(p.rows, i / p.columns.size);
      one.Advance(p.columns, i % p.columns.size);
      float sum = 0;
      for (int64_t k = 0; k < p.depth.size; ++k) {
        sum +=
            *reinterpret_cast<const float*>(one.left.data + k * p.depth.left) *
            *reinterpret_cast<const float*>(one.right.data + k * p.depth.right);
      }
      *reinterpret_cast<float*>(one.result) = sum;
    }
  }
}

TEST(PartitionTest, PartsCoverTheProduct) {
  for (ProductShape shape : {ProductShape{2, 3, 700, 5},
                             {2, 131, 90, 77},
                             {4, 5, 9001, 7, 7},
                             {600, 9, 20, 11, 2}}) {
    TestProduct<float> test(kF32, kF32, shape);
    const std::vector<float> expected = test.Expected();
    // The batch as two axes.
    test.axes[12] /= 2;
    test.axes.push_back(2);
    for (int i : {13, 14, 15})
      test.axes.push_back(test.axes[i] * test.axes[12]);
    for (int threads : {1, 2, 5}) {
      std::ranges::fill(test.result.values, 0.5f);
      MultiplyInParts(ReadProductCall(test.AsCall()), kFine,
                      TestWorkers(threads), Multiply);
      EXPECT_EQ(test.result.values, expected);
    }
  }
}

TEST(PartitionTest, FixedCutsIgnoreTheThreads) {
  TestProduct<float> test(kF32, kF32, {1, 300, 200, 300});
  auto parts = [&](bool is_fixed, int threads) {
    Granularity granularity = kFine;
    granularity.has_fixed_cuts = is_fixed;
    std::atomic<int> count = 0;
    MultiplyInParts(ReadProductCall(test.AsCall()), granularity,
                    TestWorkers(threads), [&](const Product&) { ++count; });
    return count.load();
  };
  EXPECT_EQ(parts(false, 1), 1);
  EXPECT_GE(parts(false, 3), 3);
  EXPECT_EQ(parts(true, 1), parts(true, 3));
}

}  // namespace
}  // namespace sgraph::kernels
