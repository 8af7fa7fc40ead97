#include "cc/kernels/convolution/blocking.h"

#include <algorithm>
#include <cstdlib>
#include <ranges>
#include <utility>

#include "cc/kernels/workers.h"

namespace sgraph::kernels::convolution {
namespace {

constexpr double kTileBytes = 256 << 10;
// Enough to pay for bringing a unit's weights into the L1 cache.
constexpr double kFewestPlaces = 96;
// If the channels are last, a unit reads runs of them. Short ones leave room
// for more places in a tile, but are slow to read from beyond the caches.
constexpr int64_t kShortRun = 32, kLongRun = 128;
constexpr double kCachedBytes = 8 << 20;
constexpr double kTicksPerTask = 60'000, kMostTasks = 32;

// The size, in multiples of `step`, of equal parts that are at most `most`.
int64_t EvenPart(int64_t total, int64_t most, int64_t step = 1) {
  const int64_t parts = CeilDiv(total, std::max(most / step, {1}) * step);
  return std::min(RoundUp(CeilDiv(total, parts), step), total);
}

double TermsPerPlace(const Problem& p) {
  double terms = p.channels;
  for (const Slide& slide : p.slides) terms *= slide.window;
  for (const Slide& slide : p.slides) terms /= slide.dilation;
  return terms;
}

// The lanes whose estimate of clock ticks for each result is least, and that.
std::pair<double, Lanes> ChooseLanes(const Problem& p, const Phases& width,
                                     const Vectors& vectors) {
  const auto arithmetic = [&](int64_t count, double share_of_peak) {
    return TermsPerPlace(p) / (2 * vectors.lanes * share_of_peak) *
           RoundUp(count, vectors.lanes) / count;
  };
  const auto copy = [](int64_t stride) { return stride == 1 ? 0.15 : 0.4; };
  const auto copies = [&](int64_t input_stride, int64_t output_stride) {
    return copy(input_stride) * p.channels / p.features + copy(output_stride);
  };
  const Axes &in = p.input.strides, &out = p.output.strides;
  // A vector that is partly used is slow to store, or to transpose.
  const double partial = p.features % vectors.lanes ? 4. / p.features : 0;
  std::pair best = {
      arithmetic(p.features, p.features > vectors.lanes ? 0.95 : 0.75) +
          copies(1, out[kChannel]) + partial,
      Lanes::kFeatures};
  best = std::min(best,
                  {arithmetic(p.groups, 0.65) + copies(in[kGroup], out[kGroup]),
                   Lanes::kGroups});
  if (width.samples_per_cycle == 1) {
    best = std::min(best, {arithmetic(width.cycles, 0.45) +
                               copies(in[kWidth] * width.input_step,
                                      out[kWidth] * width.places_per_cycle),
                           Lanes::kPlaces});
  }
  return best;
}

int64_t ChooseWidth(Lanes lanes, const Phases& width, const Vectors& vectors) {
  if (lanes == Lanes::kFeatures) return vectors.most * vectors.lanes;
  if (lanes == Lanes::kGroups) return 2 * vectors.lanes;
  const int64_t count = CeilDiv(width.cycles, vectors.lanes);
  return (count % 2 && count < 8 ? 1 : 2) * vectors.lanes;
}

// Cuts the outer axes first, so that rows stay long.
void ChooseTiles(const Problem& p, const std::array<Phases, kSliding>& axes,
                 const Vectors& vectors, double most_places, Blocking& b) {
  for (int axis = 0; axis < kSliding; ++axis)
    b.tile_cycles[axis] = axes[axis].cycles;
  const double budget = kTileBytes;
  const auto fits = [&] {
    double samples = 1, places = 1, cycles = 1;
    for (int axis = 0; axis < kSliding; ++axis) {
      samples *= axes[axis].Samples(b.tile_cycles[axis]);
      places *= b.tile_cycles[axis] * axes[axis].places_per_cycle;
      cycles *= b.tile_cycles[axis];
    }
    const double elements =
        b.unit_groups * (samples * p.channels + places * b.unit_features);
    return cycles <= kFewestPlaces ||
           (places <= most_places &&
            elements * vectors.element_bytes <= budget);
  };
  b.tiles = 1;
  for (int axis = 0; axis < kSliding; ++axis) {
    const Phases& along = axes[axis];
    // Neighbouring tiles both copy the samples that they share.
    const int64_t shared = (along.span - 1) / along.samples_per_cycle;
    const int64_t least = std::clamp<int64_t>(2 * shared, 1, along.cycles);
    const auto larger = std::views::iota(least + 1, along.cycles + 1);
    const auto too_large = std::ranges::partition_point(larger, [&](int64_t n) {
      b.tile_cycles[axis] = n;
      return fits();
    });
    const bool has_lanes = b.lanes == Lanes::kPlaces && axis == kWidth;
    b.tile_cycles[axis] =
        EvenPart(along.cycles, least + int64_t(too_large - larger.begin()),
                 has_lanes ? b.width : 1);
    b.tiles *= b.tiles_along[axis] = CeilDiv(along.cycles, b.tile_cycles[axis]);
  }
}

}  // namespace

bool HasChannelsLast(const Problem& p) {
  return std::abs(p.input.strides[p.channels > 1 ? kChannel : kGroup]) == 1;
}

Blocking ChooseBlocking(const Problem& p,
                        const std::array<Phases, kSliding>& axes,
                        const Vectors& vectors, int64_t weight_bytes) {
  Blocking b = {};
  const auto [ticks, lanes] = ChooseLanes(p, axes[kWidth], vectors);
  b.lanes = lanes;
  b.width = ChooseWidth(lanes, axes[kWidth], vectors);
  double places = 1;
  double input_bytes = p.groups * p.channels * vectors.element_bytes;
  int64_t feature_bytes = p.channels * vectors.element_bytes;
  for (const Slide& slide : p.slides) {
    places *= slide.places;
    input_bytes *= 1. * slide.size * slide.dilation;
    feature_bytes *= slide.window;
  }
  if (lanes == Lanes::kPlaces) feature_bytes *= b.width;
  b.tasks = std::clamp(ticks * places * p.groups * p.features / kTicksPerTask,
                       1., kMostTasks);

  const int64_t run = input_bytes > kCachedBytes ? kLongRun : kShortRun;
  const int64_t together =
      std::min(HasChannelsLast(p) ? run / std::max(p.channels, p.features) : 1,
               weight_bytes / feature_bytes / p.features);
  b.unit_groups =
      EvenPart(p.groups, together, lanes == Lanes::kGroups ? b.width : 1);
  const int64_t group_ranges = CeilDiv(p.groups, b.unit_groups);
  const auto cut_features = [&](int64_t most) {
    b.unit_features =
        EvenPart(p.features, most, b.lanes == Lanes::kFeatures ? b.width : 1);
    b.units = group_ranges * CeilDiv(p.features, b.unit_features);
  };
  cut_features(weight_bytes / feature_bytes / b.unit_groups);
  ChooseTiles(p, axes, vectors, places * b.units / b.tasks, b);
  if (const int64_t items = b.tiles * b.units; 4 * items <= b.tasks)
    cut_features(b.unit_features / (b.tasks / items / 2));
  return b;
}

}  // namespace sgraph::kernels::convolution
