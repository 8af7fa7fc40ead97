#ifndef SGRAPH_CC_KERNELS_CONVOLUTION_PHASES_H_
#define SGRAPH_CC_KERNELS_CONVOLUTION_PHASES_H_

#include <cstdint>
#include <vector>

#include "cc/kernels/convolution/problem.h"

namespace sgraph::kernels::convolution {

// The places along an axis at which the same taps meet elements of a dilated
// input, and not its gaps. On their own they are a convolution with no gaps.
struct Phase {
  int64_t first_place, places;
  int64_t first_tap, taps;
  int64_t first_sample;
};

// The polyphase decomposition of a slide. A *cycle* has one place of each
// phase, and the *samples* are the evenly spaced inputs that any tap may read.
// In cycle c, tap t of a phase reads sample
// first_sample + c * samples_per_cycle + t * samples_per_tap.
struct Phases {
  explicit Phases(const Slide& slide);

  // Those that `count` cycles in a row read.
  int64_t Samples(int64_t count) const {
    return (count - 1) * samples_per_cycle + span;
  }

  std::vector<Phase> phases;
  int64_t cycles, places_per_cycle;
  int64_t tap_step;  // From one tap of a phase to its next.
  int64_t samples_per_cycle, samples_per_tap, span = 1;
  // Sample s is element first_input + s * input_step, or padding.
  int64_t first_input = 0, input_step;
};

}  // namespace sgraph::kernels::convolution

#endif  // SGRAPH_CC_KERNELS_CONVOLUTION_PHASES_H_
