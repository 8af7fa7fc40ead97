#ifndef SGRAPH_CC_KERNELS_CONVOLUTION_PROBLEM_H_
#define SGRAPH_CC_KERNELS_CONVOLUTION_PROBLEM_H_

#include <array>
#include <cstdint>

#include "cc/kernels/call.h"
#include "cc/kernels/convolution/strided_copy.h"

namespace sgraph::kernels::convolution {

// The axes of a convolution's three arrays, whatever their order in memory.
// The output's channels are the features, which the weights have for a batch.
enum Axis { kBatch, kDepth, kHeight, kWidth, kGroup, kChannel };
constexpr int kFeature = kBatch;
// The axes that the window slides along. The batch has a window of 1.
constexpr int kSliding = kWidth + 1;

// Tap t of the window at place p reads the dilated input at
// p * stride + t * window_dilation - before, or else 0.
struct Slide {
  int64_t size = 1, window = 1, places = 1;
  int64_t stride = 1, before = 0, dilation = 1, window_dilation = 1;
};

struct Layout {
  int64_t offset;
  Axes strides;

  int64_t OffsetOf(const Axes& index) const {
    int64_t total = offset;
    for (size_t i = 0; i < index.size(); ++i) total += index[i] * strides[i];
    return total;
  }
};

struct Problem {
  int64_t groups, channels, features;  // The last two are for each group.
  std::array<Slide, kSliding> slides;
  Layout input, weights, output;
};

// Reads and checks the attributes of `call`:
//   sizes: the batch, the groups, the channels and the features.
//   slides: the fields of a Slide, for the depth, the height and the width.
//   input_strides, weights_strides, output_strides: one for each Axis. They
//     must cover the array once. A negative one reverses its axis.
// The arrays are all float32 or all float64, and not empty.
Problem ReadProblem(const Call& call, const Array& input, const Array& weights,
                    const Array& output);

}  // namespace sgraph::kernels::convolution

#endif  // SGRAPH_CC_KERNELS_CONVOLUTION_PROBLEM_H_
