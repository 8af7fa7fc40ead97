#include "cc/kernels/convolution/plan.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "cc/kernels/convolution/test_cases.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::convolution {
namespace {

void Visit(const Box& box, size_t axis, int64_t offset,
           std::vector<int>& seen) {
  for (int64_t i = 0; i < box.sizes[axis]; ++i) {
    const int64_t at = offset + i * box.array.strides[axis];
    axis == kLane ? void(++seen.at(at)) : Visit(box, axis + 1, at, seen);
  }
}

// With vectors of 64 bytes too, which the machine may lack.
TEST(PlanTest, CoversTheOutputOnceAndStaysInWorkingMemory) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    const Problem p = RandomProblem(seed, 100'000);
    const Plan plan(p, seed % 2 ? Vectors{4, 16, 4} : Vectors{8, 2, 2}, 4096);
    const bool broadcasts = plan.blocking.lanes == Lanes::kFeatures;
    int64_t size = p.groups * p.features;
    for (const Slide& slide : p.slides) size *= slide.places;
    std::vector<int> seen(size);
    for (int64_t i = 0; i < plan.blocking.units * plan.blocking.tiles; ++i) {
      const Unit unit = plan.GetUnit(i / plan.blocking.tiles);
      const Tile tile = plan.GetTile(i % plan.blocking.tiles);
      ASSERT_LE(unit.packed_size, plan.GetUnit(0).packed_size);
      for (const Panel& panel : unit.panels) {
        for (const Segment& segment : tile.segments) {
          const Box box = plan.Output(panel, tile, segment);
          Visit(box, 0, box.array.offset, seen);
          ASSERT_LE(panel.columns * box.packed.strides[kColumn],
                    plan.packed_output_size);
          const auto& terms = plan.stencils[segment.stencil].terms;
          if (terms.empty()) continue;
          ASSERT_LE(panel.input + segment.inputs.back() + terms.back() +
                        (broadcasts ? 1 : panel.width),
                    plan.tile_size);
        }
      }
    }
    EXPECT_EQ(std::ranges::count(seen, 1), size) << seed;
  }
}

}  // namespace
}  // namespace sgraph::kernels::convolution
