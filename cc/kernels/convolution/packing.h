#ifndef SGRAPH_CC_KERNELS_CONVOLUTION_PACKING_H_
#define SGRAPH_CC_KERNELS_CONVOLUTION_PACKING_H_

#include <algorithm>
#include <cstdint>

#include "cc/kernels/convolution/plan.h"
#include "cc/kernels/convolution/strided_copy.h"
#include "cc/kernels/workers.h"

namespace sgraph::kernels::convolution {

// Copies between a convolution's arrays and working memory.
template <typename T>
class Packer {
 public:
  explicit Packer(InstructionSet set) : copy_(StridedCopyFor<T>(set)) {}

  void Pack(const Box& box, const T* array, T* packed) const {
    copy_(box.sizes, {array + box.array.offset, box.array.strides},
          {packed + box.packed.offset, box.packed.strides});
  }

  void Unpack(const Box& box, const T* packed, T* array) const {
    copy_(box.sizes, {packed + box.packed.offset, box.packed.strides},
          {array + box.array.offset, box.array.strides});
  }

  // Copies the samples that a tile of a unit reads, with zeros for padding.
  void PackInput(const Plan& plan, const Unit& unit, const Tile& tile,
                 const T* input, T* packed) const {
    const Layout& layout = plan.problem.input;
    Box box = {{0, 0, 0, 0, unit.groups, plan.problem.channels},
               layout,
               {0, plan.tile_strides}};
    for (int axis = 0; axis < kSliding; ++axis)
      box.sizes[axis] = plan.axes[axis].Samples(tile.cycles[axis]);
    Axes first = {0, 0, 0, 0, unit.first_group, 0};
    for (int axis = 0; axis < kSliding; ++axis) {
      const Phases& along = plan.axes[axis];
      const int64_t step = along.input_step, count = box.sizes[axis];
      const int64_t start = along.first_input + tile.first_cycle[axis] *
                                                    along.samples_per_cycle *
                                                    step;
      const auto samples_before = [&](int64_t element) {
        return std::min(CeilDiv(std::max(element - start, {0}), step), count);
      };
      const int64_t begin = samples_before(0);
      const int64_t end = samples_before(plan.problem.slides[axis].size);
      Clear(box, axis, 0, begin, packed);
      Clear(box, axis, end, count, packed);
      if (begin == end) return;
      first[axis] = start + begin * step;
      box.sizes[axis] = end - begin;
      box.packed.offset += begin * box.packed.strides[axis];
      if (end - begin > 1) box.array.strides[axis] *= step;
    }
    box.array.offset = layout.OffsetOf(first);
    Pack(box, input, packed);
  }

 private:
  void Clear(const Box& box, int axis, int64_t begin, int64_t end,
             T* packed) const {
    if (begin == end) return;
    const T zero = 0;
    Axes sizes = box.sizes;
    sizes[axis] = end - begin;
    packed += box.packed.offset + begin * box.packed.strides[axis];
    copy_(sizes, {&zero, {}}, {packed, box.packed.strides});
  }

  StridedCopy<T> copy_;
};

}  // namespace sgraph::kernels::convolution

#endif  // SGRAPH_CC_KERNELS_CONVOLUTION_PACKING_H_
