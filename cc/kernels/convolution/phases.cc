#include "cc/kernels/convolution/phases.h"

#include <algorithm>
#include <numeric>

#include "cc/kernels/workers.h"

namespace sgraph::kernels::convolution {

Phases::Phases(const Slide& slide) {
  const int64_t gap = slide.dilation;
  places_per_cycle = gap / std::gcd(gap, slide.stride);
  tap_step = gap / std::gcd(gap, slide.window_dilation);
  cycles = CeilDiv(slide.places, places_per_cycle);
  // Until the end, these and each first_sample count elements of the input.
  samples_per_cycle = places_per_cycle * slide.stride / gap;
  samples_per_tap = tap_step * slide.window_dilation / gap;
  bool reads = false;
  for (int64_t place = 0; place < std::min(places_per_cycle, slide.places);
       ++place) {
    Phase& phase = phases.emplace_back(
        Phase{place, CeilDiv(slide.places - place, places_per_cycle), 0, 0, 0});
    for (int64_t tap = 0; tap < std::min(tap_step, slide.window); ++tap) {
      const int64_t index =
          place * slide.stride + tap * slide.window_dilation - slide.before;
      if (index % gap) continue;
      phase.first_tap = tap;
      phase.taps = CeilDiv(slide.window - tap, tap_step);
      phase.first_sample = index / gap;
      if (!reads || index / gap < first_input) first_input = index / gap;
      reads = true;
    }
  }

  input_step = samples_per_cycle;
  for (Phase& phase : phases) {
    if (phase.taps) phase.first_sample -= first_input;
    input_step = std::gcd(input_step, phase.first_sample);
    if (phase.taps > 1) input_step = std::gcd(input_step, samples_per_tap);
  }
  samples_per_cycle /= input_step;
  samples_per_tap /= input_step;
  for (Phase& phase : phases) {
    phase.first_sample /= input_step;
    span = std::max(
        span, phase.first_sample + (phase.taps - 1) * samples_per_tap + 1);
  }
}

}  // namespace sgraph::kernels::convolution
