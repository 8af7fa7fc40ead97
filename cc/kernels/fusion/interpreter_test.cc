#include "cc/kernels/fusion/interpreter.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "cc/kernels/fusion/operation.h"
#include "cc/kernels/fusion/reducer.h"
#include "cc/kernels/fusion/test_programs.h"
#include "cc/kernels/test_support.h"
#include "cc/pjrt_shim/base/error.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

using enum Operation;

// y = exp(x - max(x, -1)) * w, with its sums of columns and argmax of rows.
struct Sample {
  Sample(int64_t batch, int64_t rows, int64_t columns)
      : program{{batch, rows, columns}},
        x(DType::kF32, program.shape),
        w(DType::kF32, {columns}),
        y(x),
        sums(DType::kF32, {batch, columns}),
        places(DType::kI32, {batch, rows}) {
    x.Randomize(1), w.Randomize(2, 1, 2);
    const int64_t loaded = program.Load(0, {batch * rows * columns, 1});
    const int64_t shift = program.Add(
        kSpread, program.Add(kReduceRows, loaded, Reduction::kMaximum));
    const int64_t power =
        program.Add(kExp, program.Add(kSubtract, loaded, shift));
    const int64_t product = program.Add(
        kMultiply, power, program.Load(1, {batch * rows, 0, columns, 1}));
    program.Add(kStore, product, 0);
    program.Add(kStoreColumnReduction, product, Reduction::kSum, 0, 1);
    program.Add(kStoreRowReduction, product, Reduction::kArgMaximum, 0, 2);
  }

  void Run(InstructionSet set, int threads) {
    Call call = program.AsCall({x, w}, {y, sums, places});
    call.instruction_set = set, call.workers = TestWorkers(threads);
    RunFusion(call);
  }

  TestProgram program;
  TestArray<float> x, w, y, sums;
  TestArray<int32_t> places;
};

TEST(InterpreterTest, MatchesLoopsWithAnyThreads) {
  const int64_t shapes[][3] = {
      {1, 1, 1}, {2, 3, 5}, {1, 9000, 7}, {3, 300, 64}, {1, 3, 20'001}};
  for (InstructionSet set : InstructionSets()) {
    for (const auto& [batch, rows, columns] : shapes) {
      Sample alone(batch, rows, columns), shared = alone;
      alone.Run(set, 1), shared.Run(set, 3);
      EXPECT_EQ(alone.y.values, shared.y.values);
      EXPECT_EQ(alone.sums.values, shared.sums.values);
      std::vector<double> sums(batch * columns);
      for (int64_t row = 0; row < batch * rows; ++row) {
        const float *x = &alone.x.values[row * columns],
                    *y = &alone.y.values[row * columns];
        const float greatest = *std::max_element(x, x + columns);
        for (int64_t i = 0; i < columns; ++i) {
          ASSERT_FLOAT_EQ(y[i], std::exp(x[i] - greatest) * alone.w.values[i]);
          sums[row / rows * columns + i] += y[i];
        }
        ASSERT_EQ(shared.places.values[row],
                  std::max_element(y, y + columns) - y);
      }
      for (size_t i = 0; i < sums.size(); ++i)
        ASSERT_NEAR(alone.sums.values[i], sums[i], 1e-6 * sums[i]);
    }
  }
}

// Under a sanitizer, this shows that the checks of a program are enough.
TEST(InterpreterTest, ADamagedProgramRunsOrThrows) {
  std::mt19937 random(0);
  int refused = 0;
  for (int round = 0; round < 5000; ++round) {
    Sample sample(2, 6, 6);
    for (int change = 0; change <= round % 2; ++change) {
      auto& numbers = random() % 8   ? sample.program.fields
                      : random() % 2 ? sample.program.views
                                     : sample.program.shape;
      const int64_t choices[] = {-1,
                                 INT64_MAX,
                                 INT64_MIN,
                                 int64_t(random() % 80),
                                 int64_t(random() % 8),
                                 int64_t(random() % 14)};
      numbers[random() % numbers.size()] = choices[random() % 6];
    }
    try {
      sample.Run(BestInstructionSet(), 1);
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_TRUE(refused > 1000 && refused < 5000);
}

}  // namespace
}  // namespace sgraph::kernels
