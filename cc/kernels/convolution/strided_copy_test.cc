#include "cc/kernels/convolution/strided_copy.h"

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include "cc/kernels/convolution/test_cases.h"
#include "cc/kernels/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::convolution {
namespace {

template <typename T>
void CheckRandomCopy(InstructionSet set, std::mt19937& random) {
  Axes sizes;
  int64_t count = 1;
  for (int64_t& size : sizes)
    count *= size = count > 200 || random() % 3 == 0 ? 1 : random() % 20 + 1;
  std::array order = {0, 1, 2, 3, 4, 5};
  const Layout to = DenseLayout(sizes, order);
  if (random() % 3) std::ranges::shuffle(order, random);
  Layout from = DenseLayout(sizes, order);
  const int axis = random() % 6, factor = static_cast<int>(random() % 3) - 1;
  if (factor < 0) from.offset = (sizes[axis] - 1) * from.strides[axis];
  from.strides[axis] *= factor;

  std::vector<T> source(count), target(count, -1), expected(count);
  std::iota(source.begin(), source.end(), 0);
  for (int64_t i = 0; i < count; ++i) {
    Axes index;
    for (int64_t a = 5, rest = i; a >= 0; rest /= sizes[a--])
      index[a] = rest % sizes[a];
    expected[i] = source[from.OffsetOf(index)];
  }
  StridedCopyFor<T>(set)(sizes, {source.data() + from.offset, from.strides},
                         {target.data(), to.strides});
  EXPECT_EQ(target, expected);
}

TEST(StridedCopyTest, TransposesReversesAndRepeats) {
  std::mt19937 random;
  for (InstructionSet set : InstructionSets()) {
    for (int i = 0; i < 300; ++i) {
      CheckRandomCopy<float>(set, random);
      CheckRandomCopy<double>(set, random);
    }
  }
}

}  // namespace
}  // namespace sgraph::kernels::convolution
