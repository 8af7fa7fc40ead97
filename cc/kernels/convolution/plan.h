#ifndef SGRAPH_CC_KERNELS_CONVOLUTION_PLAN_H_
#define SGRAPH_CC_KERNELS_CONVOLUTION_PLAN_H_

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "cc/kernels/convolution/blocking.h"
#include "cc/kernels/convolution/phases.h"
#include "cc/kernels/convolution/problem.h"

namespace sgraph::kernels::convolution {

// Part of the weights or of the output, and where a packed copy has it.
struct Box {
  Axes sizes;
  Layout array, packed;
};

// The last two axes of a box of the output.
constexpr int kColumn = kSliding, kLane = kSliding + 1;

// One phase of each axis.
struct Stencil {
  std::array<Phase, kSliding> phases;
  // For each of its channels and taps, the offset in a packed tile.
  std::vector<int64_t> terms;
  int64_t first_term;  // Among those of all stencils.
};

// Places of a tile that have the same stencil. If the lanes are places, each
// stands for a run of `lanes` along the width.
struct Segment {
  size_t stencil;
  std::array<int64_t, kSliding> sizes, output_strides;
  int64_t lanes, output_offset;
  // For each place, the offset in a packed tile, and from the first's output.
  std::vector<int64_t> inputs, outputs;
};

struct Tile {
  std::array<int64_t, kSliding> first_cycle, cycles;
  std::span<const Segment> segments;
};

// What one product gives for each place: `lanes` groups or features, in rows of
// `width`. Unless the lanes are features, it has a *column* for each feature.
struct Panel {
  int64_t group, feature, columns, lanes, width;
  int64_t input;    // The offset of its group in a packed tile.
  int64_t weights;  // In packed weights, which go by column, term and lane.
};

struct Unit {
  int64_t first_group, groups;
  std::vector<Panel> panels;
  int64_t packed_size;  // Of its weights.
};

// Where everything is, for a convolution and for its weights' gradient alike.
// Both copy a tile of the input with its padding, and index that by offsets.
class Plan {
 public:
  Plan(const Problem& problem, const Vectors& vectors, int64_t weight_bytes);

  Tile GetTile(int64_t index) const;
  Unit GetUnit(int64_t index) const;  // The first is the largest.

  // Lanes that are places all have the same weight, at a stride of 0.
  Box Weights(const Panel& panel, const Stencil& stencil) const;
  // Packed, it goes by column, place and lane.
  Box Output(const Panel& panel, const Tile& tile,
             const Segment& segment) const;
  // The offset of a column's packed weights for a stencil.
  int64_t PackedWeights(const Panel& panel, int64_t column,
                        const Stencil& stencil) const {
    return panel.weights + (column * terms + stencil.first_term) * panel.width;
  }

  const Problem problem;
  const std::array<Phases, kSliding> axes;
  const Vectors vectors;
  const Blocking blocking;
  Axes tile_strides;
  int64_t tile_size, packed_output_size = 0;
  std::vector<Stencil> stencils;
  int64_t terms = 0;  // Of all stencils.

 private:
  void LayOutTile();
  void AddStencil(const std::array<Phase, kSliding>& phases);
  std::vector<Segment> Segments(unsigned last_along) const;
  // Of the channels and taps in packed weights, for rows of one lane.
  Axes TermStrides(const Stencil& stencil) const;

  bool is_interleaved_;  // Whether a packed tile has its channels last.
  // By the set of axes along which a tile is the last of several.
  std::array<std::vector<Segment>, 1 << kSliding> segments_;
};

}  // namespace sgraph::kernels::convolution

#endif  // SGRAPH_CC_KERNELS_CONVOLUTION_PLAN_H_
