#include "cc/kernels/convolution/problem.h"

#include <algorithm>
#include <cstdlib>
#include <span>
#include <utility>

namespace sgraph::kernels::convolution {
namespace {

// Bounds that keep all index arithmetic far from overflow.
constexpr int64_t kMostStep = int64_t{1} << 31, kMostSize = int64_t{1} << 44;
constexpr int64_t kMostPhases = 4096;

Slide ReadSlide(std::span<const int64_t> fields) {
  const Slide slide = {fields[0], fields[1], fields[2], fields[3],
                       fields[4], fields[5], fields[6]};
  for (int64_t step : {slide.stride, slide.dilation, slide.window_dilation})
    Expect(step >= 1 && step < kMostStep, "steps from 1 to 2^31");
  Expect(slide.before > -kMostStep && slide.before < kMostStep,
         "padding below 2^31");
  return slide;
}

Layout ReadLayout(std::span<const int64_t> strides, const Axes& sizes,
                  const Array& array) {
  Expect(strides.size() == sizes.size(), "six strides for each array");
  const int64_t total = array.size();
  Expect(total >= 1 && total < kMostSize, "arrays that are not empty");
  Layout layout = {};
  std::array<std::pair<int64_t, int64_t>, Axes().size()> steps;
  for (size_t i = 0; i < sizes.size(); ++i) {
    Expect(sizes[i] >= 1 && strides[i] >= -total && strides[i] <= total,
           "sizes and strides that fit the array");
    layout.strides[i] = sizes[i] > 1 ? strides[i] : 0;
    steps[i] = {std::abs(strides[i]), sizes[i]};
  }
  std::ranges::sort(steps);
  int64_t covered = 1;
  for (const auto& [stride, size] : steps) {
    Expect(size == 1 || (stride == covered && size <= total / covered),
           "strides that reach each element once");
    covered *= size;
  }
  Expect(covered == total, "strides that reach each element once");
  for (size_t i = 0; i < sizes.size(); ++i)
    layout.offset -= (sizes[i] - 1) * std::min<int64_t>(layout.strides[i], 0);
  return layout;
}

}  // namespace

Problem ReadProblem(const Call& call, const Array& input, const Array& weights,
                    const Array& output) {
  Expect((input.dtype == DType::kF32 || input.dtype == DType::kF64) &&
             weights.dtype == input.dtype && output.dtype == input.dtype,
         "three arrays of float32, or of float64");
  constexpr size_t kFields = sizeof(Slide) / sizeof(int64_t);
  const auto sizes = call.Ints("sizes"), fields = call.Ints("slides");
  Expect(sizes.size() == 4 && fields.size() == 3 * kFields,
         "four sizes and three slides");
  Problem p = {sizes[1], sizes[2], sizes[3], {}, {}, {}, {}};
  p.slides[kBatch] = {.size = sizes[0], .places = sizes[0]};
  for (int axis = kDepth; axis < kSliding; ++axis)
    p.slides[axis] = ReadSlide(fields.subspan((axis - kDepth) * kFields));

  const auto shape = [&](int64_t first, int64_t Slide::* field, int64_t last) {
    const auto& [_, z, y, x] = p.slides;
    return Axes{first, z.*field, y.*field, x.*field, p.groups, last};
  };
  p.input = ReadLayout(call.Ints("input_strides"),
                       shape(sizes[0], &Slide::size, p.channels), input);
  p.weights =
      ReadLayout(call.Ints("weights_strides"),
                 shape(p.features, &Slide::window, p.channels), weights);
  p.output = ReadLayout(call.Ints("output_strides"),
                        shape(sizes[0], &Slide::places, p.features), output);

  double phases = 1, read = 1. * p.groups * p.channels;
  for (const Slide& slide : p.slides) {
    phases *= slide.dilation;
    read *= (slide.places - 1.) * slide.stride +
            (slide.window - 1.) * slide.window_dilation + 1;
  }
  Expect(phases <= kMostPhases, "dilations whose product is at most 4096");
  Expect(read < kMostSize, "a padded input of fewer than 2^44 elements");
  return p;
}

}  // namespace sgraph::kernels::convolution
