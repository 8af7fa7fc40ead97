#include "cc/kernels/products/multiplier.h"

#include <algorithm>
#include <cmath>

#include "cc/kernels/products/test_products.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

using enum DType;

// Runs each way that the layout allows.
template <typename T, typename Stored, typename Check>
void ForEachWay(TestProduct<T, Stored>& test, const Check& check) {
  const Product given = ReadProductCall(test.AsCall()).product;
  for (InstructionSet set : InstructionSets()) {
    auto run = [&](const Product& p, auto way) {
      std::ranges::fill(test.result.values, 0.5f);
      (Multiplier(p, set).*way)(p);
      check();
    };
    run(given, &Multiplier::Blocked);
    for (const Product& p : {given, given.Transposed()}) {
      if (p.rows.size > 32) continue;
      if (p.columns.right == p.right.element_size) run(p, &Multiplier::ByRows);
      if (p.depth.right == p.right.element_size) run(p, &Multiplier::ByColumns);
    }
  }
}

template <typename T, typename Stored>
void CheckShape(DType dtype, DType stored, ProductShape shape) {
  TestProduct<T, Stored> test(dtype, stored, shape);
  const std::vector<T> expected = test.Expected();
  ForEachWay(test, [&] {
    ASSERT_TRUE(test.result.values == expected)
        << shape.rows << " by " << shape.depth << " by " << shape.columns
        << " in layout " << shape.layout;
  });
}

TEST(MultiplierTest, RandomShapesInEachLayout) {
  std::minstd_rand random(0);
  auto size = [&] { return int64_t(1 + random() % (random() % 2 ? 9 : 70)); };
  for (int round = 0; round < 240; ++round) {
    const ProductShape shape = {1 + round % 3, size(), size(), size(),
                                round % 8};
    CheckShape<float, float>(kF32, kF32, shape);
    CheckShape<float, int8_t>(kF32, kI8, shape);
    CheckShape<double, double>(kF64, kF64, shape);
  }
}

TEST(MultiplierTest, SeveralBlocksAlongEachAxis) {
  for (int layout = 0; layout < 8; ++layout) {
    for (ProductShape shape : {ProductShape{1, 103, 401, 19, layout},
                               {1, 7, 300, 530, layout},
                               {1, 4, 4200, 21, layout},
                               {1, 16, 20, 4200, layout}}) {
      CheckShape<float, int8_t>(kF32, kI8, shape);
      CheckShape<double, double>(kF64, kF64, shape);
    }
  }
}

TEST(MultiplierTest, AnInfinityReachesOnlyItsOwnSums) {
  for (int layout = 0; layout < 8; ++layout) {
    TestProduct<float> test(kF32, kF32, {2, 5, 19, 13, layout});
    test.left.Randomize(0, 1, 2);
    test.right.Randomize(1, 1, 2);
    for (size_t i = 0; i < test.right.values.size(); i += 5) {
      test.left.values[i % 190] = test.right.values[i] = INFINITY;
      ForEachWay(test, [&] {
        const std::vector<float>& sums = test.result.values;
        EXPECT_EQ(std::ranges::count_if(sums, [](float x) { return x < 100; }) +
                      std::ranges::count(sums, INFINITY),
                  130);
        // A row and a column, which cross if they are in one matrix.
        EXPECT_EQ(std::ranges::count(sums, INFINITY),
                  13 + 5 - (i % 190 / 95 == i / 247));
      });
      test.left.values[i % 190] = test.right.values[i] = 1;
    }
  }
}

}  // namespace
}  // namespace sgraph::kernels
