#include "cc/kernels/convolution/plan.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

#include "cc/kernels/workers.h"

namespace sgraph::kernels::convolution {
namespace {

constexpr int64_t kCacheLine = 64;

using Four = std::array<int64_t, 4>;

// The offsets of all elements of a box, in row-major order.
std::vector<int64_t> Offsets(int64_t first, Four sizes, Four strides) {
  std::vector<int64_t> offsets(sizes[0] * sizes[1] * sizes[2] * sizes[3]);
  if (offsets.empty()) return offsets;
  offsets[0] = first;
  for (int64_t axis = 3, done = 1; axis >= 0; done *= sizes[axis--]) {
    for (int64_t i = 1; i < sizes[axis]; ++i) {
      for (int64_t j = 0; j < done; ++j)
        offsets[i * done + j] = offsets[j] + i * strides[axis];
    }
  }
  return offsets;
}

}  // namespace

Plan::Plan(const Problem& p, const Vectors& vectors, int64_t weight_bytes)
    : problem(p),
      axes{Phases(p.slides[kBatch]), Phases(p.slides[kDepth]),
           Phases(p.slides[kHeight]), Phases(p.slides[kWidth])},
      vectors(vectors),
      blocking(ChooseBlocking(p, axes, vectors, weight_bytes)),
      is_interleaved_(
          blocking.lanes == Lanes::kGroups ||
          (blocking.lanes == Lanes::kFeatures && HasChannelsLast(p))) {
  LayOutTile();
  for (const Phase& z : axes[kDepth].phases) {
    for (const Phase& y : axes[kHeight].phases) {
      for (const Phase& x : axes[kWidth].phases)
        AddStencil({axes[kBatch].phases[0], z, y, x});
    }
  }
  unsigned cut = 0;
  for (int axis = 0; axis < kSliding; ++axis)
    cut |= (blocking.tiles_along[axis] > 1) << axis;
  for (unsigned last_along = 0; last_along <= cut; ++last_along) {
    if (!(last_along & ~cut)) segments_[last_along] = Segments(last_along);
  }
  const int64_t columns =
      blocking.lanes == Lanes::kFeatures ? 1 : blocking.unit_features;
  for (const std::vector<Segment>& segments : segments_) {
    for (const Segment& segment : segments) {
      packed_output_size =
          std::max(packed_output_size,
                   columns * std::ssize(segment.inputs) * blocking.width);
    }
  }
}

void Plan::LayOutTile() {
  int64_t size = 1;
  const auto add = [&](int axis, int64_t count) {
    tile_strides[axis] = size;
    size *= count;
  };
  // Otherwise the lines that a product reads would share few sets of the cache.
  const auto stagger = [&] {
    const int64_t line = kCacheLine / vectors.element_bytes;
    if (size % (4 * line) == 0) size += line;
  };
  if (blocking.lanes == Lanes::kGroups) {
    add(kGroup, RoundUp(blocking.unit_groups, vectors.lanes));
    add(kChannel, problem.channels);
  } else if (is_interleaved_) {
    add(kChannel, problem.channels);
    add(kGroup, blocking.unit_groups);
  }
  stagger();
  for (int axis = kWidth; axis >= 0; --axis)
    add(axis, axes[axis].Samples(blocking.tile_cycles[axis]));
  if (!is_interleaved_) {
    stagger();
    add(kChannel, problem.channels);
    add(kGroup, blocking.unit_groups);
  }
  tile_size = size + blocking.width;  // Unused lanes read past the last place.
}

void Plan::AddStencil(const std::array<Phase, kSliding>& phases) {
  int64_t first = 0;
  Four sizes = {problem.channels}, strides = {tile_strides[kChannel]};
  for (int axis = kDepth; axis < kSliding; ++axis) {
    first += phases[axis].first_sample * tile_strides[axis];
    sizes[axis] = phases[axis].taps;
    strides[axis] = axes[axis].samples_per_tap * tile_strides[axis];
  }
  if (is_interleaved_) {
    std::ranges::rotate(sizes, sizes.begin() + 1);
    std::ranges::rotate(strides, strides.begin() + 1);
  }
  stencils.push_back({phases, Offsets(first, sizes, strides), terms});
  terms += stencils.back().terms.size();
}

Axes Plan::TermStrides(const Stencil& stencil) const {
  Axes strides = {};
  int64_t size = is_interleaved_ ? problem.channels : 1;
  for (int axis = kWidth; axis >= kDepth; --axis) {
    strides[axis] = size;
    size *= stencil.phases[axis].taps;
  }
  strides[kChannel] = is_interleaved_ ? 1 : size;
  return strides;
}

std::vector<Segment> Plan::Segments(unsigned last_along) const {
  std::vector<Segment> segments;
  const auto add = [&](Segment segment, int64_t first_input, Four strides) {
    segment.inputs = Offsets(first_input, segment.sizes, strides);
    segment.outputs = Offsets(0, segment.sizes, segment.output_strides);
    if (!segment.inputs.empty()) segments.push_back(std::move(segment));
  };
  for (size_t stencil = 0; stencil < stencils.size(); ++stencil) {
    Segment segment = {stencil, {}, {}, 1, 0, {}, {}};
    Four strides;
    for (int axis = 0; axis < kSliding; ++axis) {
      const Phase& phase = stencils[stencil].phases[axis];
      const int64_t cycles = blocking.tile_cycles[axis];
      const int64_t before =
          last_along >> axis & 1 ? blocking.tiles_along[axis] - 1 : 0;
      const int64_t stride = problem.output.strides[axis];
      segment.sizes[axis] = std::min(cycles, phase.places - before * cycles);
      segment.output_strides[axis] = axes[axis].places_per_cycle * stride;
      segment.output_offset += phase.first_place * stride;
      strides[axis] = axes[axis].samples_per_cycle * tile_strides[axis];
    }
    if (blocking.lanes != Lanes::kPlaces) {
      add(segment, 0, strides);
      continue;
    }
    const auto [runs, rest] = std::div(segment.sizes[kWidth], blocking.width);
    strides[kWidth] = segment.lanes = blocking.width;
    segment.output_strides[kWidth] *= blocking.width;
    segment.sizes[kWidth] = runs;
    add(segment, 0, strides);
    segment.sizes[kWidth] = rest > 0;
    segment.lanes = rest;
    segment.output_offset += runs * segment.output_strides[kWidth];
    add(segment, runs * blocking.width, strides);
  }
  return segments;
}

Tile Plan::GetTile(int64_t index) const {
  Tile tile;
  unsigned last_along = 0;
  for (int axis = kWidth; axis >= 0; --axis) {
    const int64_t count = blocking.tiles_along[axis], number = index % count;
    index /= count;
    last_along |= (count > 1 && number == count - 1) << axis;
    tile.first_cycle[axis] = number * blocking.tile_cycles[axis];
    tile.cycles[axis] = std::min(blocking.tile_cycles[axis],
                                 axes[axis].cycles - tile.first_cycle[axis]);
  }
  tile.segments = segments_[last_along];
  return tile;
}

Unit Plan::GetUnit(int64_t index) const {
  const auto [range, part] =
      std::div(index, CeilDiv(problem.features, blocking.unit_features));
  const int64_t group = range * blocking.unit_groups;
  const int64_t feature = part * blocking.unit_features;
  const int64_t features =
      std::min(blocking.unit_features, problem.features - feature);
  Unit unit = {
      group, std::min(blocking.unit_groups, problem.groups - group), {}, 0};
  // Adds a panel for some of `wanted` lanes, and returns how many.
  const auto add = [&](int64_t g, int64_t f, int64_t columns, int64_t wanted) {
    const uint64_t needed = CeilDiv(wanted, vectors.lanes);
    const int64_t width = std::min<int64_t>(
        std::bit_floor(needed) * vectors.lanes, blocking.width);
    unit.panels.push_back({group + g, feature + f, columns,
                           std::min(wanted, width), width,
                           g * tile_strides[kGroup], unit.packed_size});
    unit.packed_size += columns * terms * width;
    return width;
  };
  for (int64_t g = 0; g < unit.groups;) {
    if (blocking.lanes == Lanes::kGroups) {
      g += add(g, 0, features, unit.groups - g);
    } else if (blocking.lanes == Lanes::kPlaces) {
      add(g++, 0, features, blocking.width);
    } else {
      for (int64_t f = 0; f < features;) f += add(g, f, 1, features - f);
      ++g;
    }
  }
  return unit;
}

Box Plan::Weights(const Panel& panel, const Stencil& stencil) const {
  Box box = {{},
             problem.weights,
             {PackedWeights(panel, 0, stencil), TermStrides(stencil)}};
  Axes first = {panel.feature, 0, 0, 0, panel.group, 0};
  for (int axis = kDepth; axis < kSliding; ++axis) {
    first[axis] = stencil.phases[axis].first_tap;
    box.sizes[axis] = stencil.phases[axis].taps;
    box.array.strides[axis] *= axes[axis].tap_step;
  }
  box.array.offset = problem.weights.OffsetOf(first);
  box.sizes[kChannel] = problem.channels;
  for (int64_t& stride : box.packed.strides) stride *= panel.width;
  // The axis of the features serves for the columns, and that of the groups for
  // the lanes.
  box.sizes[kFeature] = panel.columns;
  box.packed.strides[kFeature] = terms * panel.width;
  box.sizes[kGroup] = panel.lanes;
  box.packed.strides[kGroup] = 1;
  if (blocking.lanes != Lanes::kGroups) {
    box.array.strides[kGroup] =
        blocking.lanes == Lanes::kPlaces ? 0 : box.array.strides[kFeature];
  }
  return box;
}

Box Plan::Output(const Panel& panel, const Tile& tile,
                 const Segment& segment) const {
  const Axes& strides = problem.output.strides;
  Box box = {};
  Axes first = {0, 0, 0, 0, panel.group, panel.feature};
  int64_t size = panel.width;
  for (int axis = kWidth; axis >= 0; --axis) {
    first[axis] = tile.first_cycle[axis] * axes[axis].places_per_cycle;
    box.array.strides[axis] = segment.output_strides[axis];
    box.packed.strides[axis] = size;
    size *= box.sizes[axis] = segment.sizes[axis];
  }
  box.array.offset = problem.output.OffsetOf(first) + segment.output_offset;
  box.sizes[kColumn] = panel.columns;
  box.array.strides[kColumn] = strides[kChannel];
  box.packed.strides[kColumn] = size;
  box.sizes[kLane] = panel.lanes;
  box.packed.strides[kLane] = 1;
  if (blocking.lanes == Lanes::kPlaces) {
    box.sizes[kLane] = segment.lanes;
    box.array.strides[kLane] = strides[kWidth] * axes[kWidth].places_per_cycle;
  } else {
    box.array.strides[kLane] =
        strides[blocking.lanes == Lanes::kGroups ? kGroup : kChannel];
  }
  return box;
}

}  // namespace sgraph::kernels::convolution
