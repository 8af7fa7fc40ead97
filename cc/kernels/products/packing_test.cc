#include "cc/kernels/products/packing.h"

#include <vector>

#include "cc/kernels/products/microkernels.h"
#include "cc/kernels/scratch.h"
#include "cc/kernels/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::kernels {
namespace {

using enum DType;

template <typename T, typename Stored>
void CheckOrders(DType dtype, InstructionSet set, int64_t count, int64_t depth,
                 bool is_adjacent) {
  std::vector<Stored> source(count * depth);
  for (size_t i = 0; i < source.size(); ++i) source[i] = i % 251 - 125.0;
  const int64_t across = is_adjacent ? 1 : depth,
                along = is_adjacent ? count : 1;
  constexpr int64_t kBytes = sizeof(Stored), kStride = 1024;
  const Lines lines = {reinterpret_cast<std::byte*>(source.data()), count,
                       across * kBytes, depth, along * kBytes};
  const Scratch<T> packed(count * kStride);
  // Lines come in groups, whose terms are `step` apart.
  auto check = [&](Packers::Function pack, int64_t group, int64_t step) {
    pack(lines, reinterpret_cast<std::byte*>(packed.data()),
         kStride * sizeof(T));
    for (int64_t i = 0; i < count; ++i) {
      for (int64_t k = 0; k < depth; ++k) {
        ASSERT_EQ(packed[i / group * kStride + k * step + i % group],
                  source[i * across + k * along]);
      }
    }
  };
  const Packers& packers = *FindPackers(dtype, set);
  const int64_t width = FindMicrokernels(dtype, set)->panel_columns;
  check(packers.panels, width, width);
  check(packers.rows, 1, 1);
  if (is_adjacent) check(packers.strips, kStripRows, kPackedStripRows);
}

TEST(PackingTest, PutsEachElementInItsPlace) {
  for (InstructionSet set : InstructionSets()) {
    for (int64_t count : {1, 7, 16, 67}) {
      for (int64_t depth : {1, 3, 4, 15}) {
        for (bool is_adjacent : {false, true}) {
          CheckOrders<float, float>(kF32, set, count, depth, is_adjacent);
          CheckOrders<float, int8_t>(kI8, set, count, depth, is_adjacent);
          CheckOrders<double, double>(kF64, set, count, depth, is_adjacent);
        }
      }
    }
  }
}

}  // namespace
}  // namespace sgraph::kernels
