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

TEST(ArithmeticTest, EachInstructionSetConvertsHalvesAlike) {
  std::vector<uint16_t> halves(1 << 16);
  for (size_t i = 0; i < halves.size(); ++i) halves[i] = i;
  std::vector<std::vector<uint16_t>> results;
  for (InstructionSet set : InstructionSets()) {
    std::vector<float> wide(halves.size());
    const Source narrow = Of(halves), scaled = Of(wide);
    FindConversion(DType::kF16, DType::kF32, set)
        .run(&narrow, wide.data(), wide.size());
    EXPECT_TRUE(wide[1] == 0x1p-24f && wide[0xfc00] == -INFINITY &&
                std::isnan(wide[0x7c01]));
    for (float& x : wide) x = std::isnan(x) ? NAN : 1.5f * x;
    FindConversion(DType::kF32, DType::kF16, set)
        .run(&scaled, results.emplace_back(halves).data(), wide.size());
    EXPECT_TRUE(results.back() == results[0]);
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
