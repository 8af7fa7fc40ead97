#include "cc/kernels/convolution/microkernel.h"

#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

#include "cc/kernels/scratch.h"
#include "cc/kernels/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::convolution {
namespace {

template <typename T>
void CheckRandomProduct(InstructionSet set, std::mt19937& random) {
  const Microkernel<T> kernel = MicrokernelFor<T>(set);
  const bool broadcasts = random() % 2, accumulates = random() % 2;
  const int64_t width =
      kernel.lanes *
      std::min<int64_t>(1 << random() % 3, broadcasts ? kernel.vectors : 2);
  const int64_t lanes = random() % 2 ? width : random() % width + 1;
  std::vector<int64_t> rows(random() % 23), result_rows;
  std::vector<int64_t> terms(random() % (random() % 9 ? 5 : 600));
  for (int64_t& offset : rows) offset = random() % 50;
  for (int64_t& offset : terms) offset = random() % 50;
  std::vector<T> input(98 + width), result(rows.size() * width, 5);
  for (T& x : input) x = random() % 9;
  const Scratch<T> panel(terms.size() * width);
  for (size_t i = 0; i < terms.size() * width; ++i) panel[i] = random() % 9;

  const bool is_reversed = random() % 2;
  std::vector<T> expected = result;
  for (size_t i = 0; i < rows.size(); ++i) {
    result_rows.push_back((is_reversed ? rows.size() - 1 - i : i) * width);
    for (int64_t j = 0; j < lanes; ++j) {
      T& sum = expected[result_rows[i] + j] *= accumulates;
      for (size_t k = 0; k < terms.size(); ++k)
        sum +=
            input[rows[i] + terms[k] + j * !broadcasts] * panel[k * width + j];
    }
  }
  kernel.multiply({input.data(), rows, terms, broadcasts, panel.data(), width,
                   result.data(), is_reversed ? result_rows.data() : nullptr,
                   lanes, accumulates});
  EXPECT_EQ(result, expected);
}

TEST(MicrokernelTest, MatchesTheDefinition) {
  std::mt19937 random;
  for (InstructionSet set : InstructionSets()) {
    for (int i = 0; i < 300; ++i) {
      CheckRandomProduct<float>(set, random);
      CheckRandomProduct<double>(set, random);
    }
  }
}

}  // namespace
}  // namespace sgraph::kernels::convolution
