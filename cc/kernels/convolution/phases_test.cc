#include "cc/kernels/convolution/phases.h"

#include <cstdint>
#include <map>
#include <utility>

#include "cc/kernels/convolution/test_cases.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::convolution {
namespace {

// The element of the input, by place and tap.
using Reads = std::map<std::pair<int64_t, int64_t>, int64_t>;

TEST(PhasesTest, ReadExactlyWhatIsNotAGap) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    Slide s = RandomProblem(seed, 100'000).slides[kWidth];
    s.places = s.places % 20 + 1;
    Reads expected, got;
    for (int64_t place = 0; place < s.places; ++place) {
      for (int64_t tap = 0; tap < s.window; ++tap) {
        const int64_t i = place * s.stride + tap * s.window_dilation - s.before;
        if (i % s.dilation == 0) expected[{place, tap}] = i / s.dilation;
      }
    }
    const Phases axis(s);
    for (const Phase& phase : axis.phases) {
      for (int64_t c = 0; c < phase.places; ++c) {
        for (int64_t t = 0; t < phase.taps; ++t) {
          const int64_t sample = phase.first_sample +
                                 c * axis.samples_per_cycle +
                                 t * axis.samples_per_tap;
          EXPECT_TRUE(sample >= 0 && sample < axis.Samples(c + 1));
          got[{phase.first_place + c * axis.places_per_cycle,
               phase.first_tap + t * axis.tap_step}] =
              axis.first_input + sample * axis.input_step;
        }
      }
    }
    EXPECT_EQ(got, expected) << seed;
  }
}

TEST(PhasesTest, SkipInputsThatNoTapReads) {
  const Phases axis({.size = 9, .places = 3, .stride = 4});
  EXPECT_EQ(axis.Samples(3), 3);
  EXPECT_EQ(axis.input_step, 4);
}

}  // namespace
}  // namespace sgraph::kernels::convolution
