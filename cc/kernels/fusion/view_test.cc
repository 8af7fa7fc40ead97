#include "cc/kernels/fusion/view.h"

#include <numeric>
#include <random>
#include <vector>

#include "cc/kernels/test_support.h"
#include "cc/pjrt_shim/base/error.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

TEST(ViewTest, ReadsAnyRangeOfAnyStrides) {
  TestArray<int32_t> x(DType::kI32, {3000});
  std::iota(x.values.begin(), x.values.end(), 0);
  std::mt19937 random(0);
  for (int round = 0; round < 2000; ++round) {
    std::vector<int64_t> axes;
    int64_t size = 1;
    for (int axis = 0; axis <= round % 3; ++axis) {
      axes.insert(axes.end(), {1 + int64_t(random() % 9),
                               random() % 2 ? int64_t(random() % 2)
                                            : int64_t(random() % 99)});
      size *= axes[2 * axis];
    }
    const int64_t start = random() % size,
                  count = 1 + random() % (size - start);
    std::vector<int32_t> buffer(count + kGranule);
    const View view(x, 5, axes, size, BestInstructionSet());
    const Source read = view.Read(start % view.period(), count, round % 2,
                                  reinterpret_cast<std::byte*>(buffer.data()));
    for (int64_t i = 0; i < count; ++i) {
      int64_t expected = 5, rest = start + i;
      for (int axis = round % 3; axis >= 0; rest /= axes[2 * axis--])
        expected += rest % axes[2 * axis] * axes[2 * axis + 1];
      ASSERT_EQ(read.as<int32_t>()[read.is_uniform ? 0 : i], expected);
    }
  }
}

TEST(ViewTest, RefusesToLeaveItsArray) {
  TestArray<float> x(DType::kF32, {10});
  for (std::vector<int64_t> axes : {std::vector<int64_t>{6, 2},
                                    {6, -1},
                                    {5, 1},
                                    {6},
                                    {},
                                    {2, 9, 3, 1},
                                    {6, INT64_MAX}})
    EXPECT_THROW(View(x, 0, axes, 6, BestInstructionSet()), Error);
}

}  // namespace
}  // namespace sgraph::kernels
