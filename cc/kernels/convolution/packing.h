#ifndef SGRAPH_CC_KERNELS_CONVOLUTION_PACKING_H_
#define SGRAPH_CC_KERNELS_CONVOLUTION_PACKING_H_

#include <algorithm>
#include <array>
#include <cstdint>

#include "cc/kernels/convolution/plan.h"
#include "cc/kernels/convolution/strided_copy.h"
#include "cc/kernels/scratch.h"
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

 private:
  StridedCopy<T> copy_;
};

// The samples that one tile of one unit reads, with zeros for padding.
template <typename T>
class PackedInput {
 public:
  PackedInput(const Plan& plan, InstructionSet set)
      : plan_(plan), packer_(set), samples_(plan.tile_size) {}

  const T* data() const { return samples_.data(); }

  void Load(const T* input, const Unit& unit, const Tile& tile) {
    const Problem& problem = plan_.problem;
    Box box = {{0, 0, 0, 0, unit.groups, problem.channels},
               problem.input,
               {0, plan_.tile_strides}};
    Axes first = {0, 0, 0, 0, unit.first_group, 0};
    bool is_all_padding = false;
    for (int axis = 0; axis < kSliding; ++axis) {
      const Phases& along = plan_.axes[axis];
      const int64_t step = along.input_step;
      const int64_t count = along.Samples(tile.cycles[axis]);
      const int64_t start = along.first_input + tile.first_cycle[axis] *
                                                    along.samples_per_cycle *
                                                    step;
      const auto samples_before = [&](int64_t element) {
        return std::min(CeilDiv(std::max(element - start, {0}), step), count);
      };
      const int64_t begin = samples_before(0);
      const int64_t end = samples_before(problem.slides[axis].size);
      // Most tiles find the padding of the one before still in place.
      if (const std::array ends = {begin, end, count}; ends != ends_[axis]) {
        ends_[axis] = ends;
        Clear(axis, 0, begin);
        Clear(axis, end, count);
      }
      is_all_padding |= begin == end;
      first[axis] = start + begin * step;
      box.sizes[axis] = end - begin;
      box.packed.offset += begin * box.packed.strides[axis];
      if (end - begin > 1) box.array.strides[axis] *= step;
    }
    if (is_all_padding) return;
    box.array.offset = problem.input.OffsetOf(first);
    packer_.Pack(box, input, samples_.data());
  }

 private:
  void Clear(int axis, int64_t begin, int64_t end) {
    if (begin == end) return;
    Box box = {{0, 0, 0, 0, plan_.blocking.unit_groups, plan_.problem.channels},
               {},
               {begin * plan_.tile_strides[axis], plan_.tile_strides}};
    for (int i = 0; i < kSliding; ++i)
      box.sizes[i] = plan_.axes[i].Samples(plan_.blocking.tile_cycles[i]);
    box.sizes[axis] = end - begin;
    const T zero = 0;
    packer_.Pack(box, &zero, samples_.data());
  }

  const Plan& plan_;
  const Packer<T> packer_;
  const Scratch<T> samples_;
  // Where the last tile's input began and ended, and where its padding ended.
  std::array<std::array<int64_t, 3>, kSliding> ends_ = {};
};

}  // namespace sgraph::kernels::convolution

#endif  // SGRAPH_CC_KERNELS_CONVOLUTION_PACKING_H_
