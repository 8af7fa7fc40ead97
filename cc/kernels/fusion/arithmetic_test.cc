#include "cc/kernels/fusion/arithmetic.h"

#include <cmath>
#include <vector>

#include "cc/kernels/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

template <typename T>
Source Of(const std::vector<T>& values, bool is_uniform = false) {
  return {reinterpret_cast<const std::byte*>(values.data()), is_uniform};
}

TEST(ArithmeticTest, TakesUniformOperandsAndKeepsNaN) {
  for (InstructionSet set : InstructionSets()) {
    std::vector<double> x(3 * kGranule), limit(kGranule, 40);
    for (size_t i = 0; i < x.size(); ++i) x[i] = i == 70 ? NAN : i;
    const Source operands[] = {Of(x), Of(limit, true)};
    std::vector<int32_t> flags(x.size());
    FindArithmetic(Operation::kNotEqual, DType::kF64, set)
        .run(operands, flags.data(), 90);
    FindArithmetic(Operation::kMinimum, DType::kF64, set)
        .run(operands, x.data(), 90);
    for (int i = 0; i < 90; ++i) {
      EXPECT_EQ(flags[i], i != 40);
      EXPECT_TRUE(i == 70 ? std::isnan(x[i]) : x[i] == std::min(i, 40));
    }
  }
}

TEST(ArithmeticTest, ConvertsAndRefusesWhatItLacks) {
  for (InstructionSet set : InstructionSets()) {
    // Through f64, this would round twice and end lower.
    const std::vector<int64_t> wide(
        kGranule, (int64_t{1} << 60) + (int64_t{1} << 36) + 1);
    const Source operand = Of(wide);
    std::vector<float> single(kGranule);
    FindConversion(DType::kI64, DType::kF32, set)
        .run(&operand, single.data(), 1);
    EXPECT_EQ(single[0], static_cast<float>(wide[0]));
    EXPECT_FALSE(FindConversion(DType::kF32, DType::kI32, set).run);
    EXPECT_FALSE(FindArithmetic(Operation::kDivide, DType::kI32, set).run);
    EXPECT_FALSE(FindArithmetic(Operation::kAdd, DType::kC64, set).run);
  }
}

}  // namespace
}  // namespace sgraph::kernels
