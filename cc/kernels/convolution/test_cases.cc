#include "cc/kernels/convolution/test_cases.h"

#include <algorithm>
#include <limits>
#include <random>
#include <span>

#include "cc/kernels/test_support.h"

namespace sgraph::kernels::convolution {
namespace {

constexpr std::array<int, 6> kLast = {0, 1, 2, 3, 4, 5};
constexpr std::array<int, 6> kFirst = {0, 4, 5, 1, 2, 3};
constexpr std::array<int, 6> kFeaturesLast = {1, 2, 3, 5, 4, 0};

// Those of the input, the weights and the output.
std::array<Axes, 3> Shapes(const Problem& p) {
  const auto& [n, z, y, x] = p.slides;
  return {{{n.size, z.size, y.size, x.size, p.groups, p.channels},
           {p.features, z.window, y.window, x.window, p.groups, p.channels},
           {n.size, z.places, y.places, x.places, p.groups, p.features}}};
}

int64_t Count(const Axes& sizes) {
  return sizes[0] * sizes[1] * sizes[2] * sizes[3] * sizes[4] * sizes[5];
}

bool Advance(Axes& index, const Axes& sizes) {
  for (int axis = 5; axis >= 0; --axis) {
    if (++index[axis] < sizes[axis]) return true;
    index[axis] = 0;
  }
  return false;
}

// Calls `visit` with the offsets in the input, the weights and the output.
template <typename Visit>
void ForEachTerm(const Problem& p, const Visit& visit) {
  auto [_, taps, places] = Shapes(p);
  taps[kFeature] = taps[kGroup] = taps[kChannel] = places[kChannel] = 1;
  Axes place = {}, tap = {};
  do {
    do {
      Axes at = place;
      bool is_inside = true;
      for (int axis = kDepth; axis < kSliding; ++axis) {
        const Slide& s = p.slides[axis];
        const int64_t i =
            place[axis] * s.stride + tap[axis] * s.window_dilation - s.before;
        at[axis] = i / s.dilation;
        is_inside &= i >= 0 && i % s.dilation == 0 && at[axis] < s.size;
      }
      const int64_t x = p.input.OffsetOf(at), y = p.output.OffsetOf(place);
      const int64_t w =
          p.weights.OffsetOf(tap) + place[kGroup] * p.weights.strides[kGroup];
      for (int64_t f = 0; is_inside && f < p.features; ++f) {
        for (int64_t c = 0; c < p.channels; ++c) {
          visit(x + c * p.input.strides[kChannel],
                w + f * p.weights.strides[kFeature] +
                    c * p.weights.strides[kChannel],
                y + f * p.output.strides[kChannel]);
        }
      }
    } while (Advance(tap, taps));
  } while (Advance(place, places));
}

template <typename T>
bool Matches(void (*kernel)(const Call&), bool is_gradient, const Problem& p) {
  TestCase<T> test(p);
  std::vector<T>& result = is_gradient ? test.weights : test.output;
  const std::vector<T> expected =
      is_gradient ? test.ExpectedGradient() : test.ExpectedOutput();
  Call call = is_gradient ? test.Gradient() : test.Forward();
  for (InstructionSet set : InstructionSets()) {
    for (int threads : {1, 3}) {
      call.instruction_set = set;
      call.workers = TestWorkers(threads);
      std::ranges::fill(result, std::numeric_limits<T>::quiet_NaN());
      kernel(call);
      if (result != expected) return false;
    }
  }
  return true;
}

}  // namespace

Layout DenseLayout(const Axes& sizes, const std::array<int, 6>& order) {
  Layout layout = {};
  for (int64_t i = 5, size = 1; i >= 0; size *= sizes[order[i--]])
    layout.strides[order[i]] = sizes[order[i]] > 1 ? size : 0;
  return layout;
}

Problem RandomProblem(unsigned seed, int64_t terms) {
  std::mt19937 random(seed);
  const auto pick = [&](std::initializer_list<int64_t> values) {
    return values.begin()[random() % values.size()];
  };
  Problem p = {};
  std::array<Axes, 3> shapes;
  do {
    p.groups = pick({1, 1, 1, 2, 3, 8, 19, 40, 150});
    p.channels = pick({1, 1, 2, 3, 4, 9, 32, 70, 300});
    p.features = pick({1, 1, 1, 2, 4, 7, 16, 27, 100});
    p.slides = {};
    p.slides[kBatch].size = p.slides[kBatch].places = pick({1, 1, 2, 5});
    for (int axis = pick({1, 2, 2, 3, 3, 4}); axis < kSliding; ++axis) {
      Slide& s = p.slides[axis];
      s.size = pick({1, 2, 5, 9, 16, 33, 70, 700});
      s.window = pick({1, 2, 3, 3, 5, 11});
      s.stride = pick({1, 1, 1, 2, 3, 4});
      s.before = pick({0, 0, 1, 1, 2, 7, -1, -4});
      s.dilation = pick({1, 1, 1, 1, 2, 3, 6});
      s.window_dilation = pick({1, 1, 1, 2, 3});
      s.places = std::max<int64_t>(
          s.size * s.dilation / s.stride + pick({0, 0, -1, -2, 3}), 1);
    }
    shapes = Shapes(p);
  } while (1. * Count(shapes[1]) * Count(shapes[2]) >
           1. * terms * p.groups * p.features);
  for (int i = 0; Layout* layout : {&p.input, &p.weights, &p.output}) {
    std::array order = random() % 2 ? kFirst : i == 1 ? kFeaturesLast : kLast;
    if (random() % 5 == 0) std::ranges::shuffle(order, random);
    const Axes& sizes = shapes[i++];
    *layout = DenseLayout(sizes, order);
    for (size_t axis = 0; axis < sizes.size(); ++axis) {
      if (random() % 12) continue;
      layout->offset += (sizes[axis] - 1) * layout->strides[axis];
      layout->strides[axis] *= -1;
    }
  }
  return p;
}

Problem ImageProblem(int64_t batch, int64_t size, int64_t groups,
                     int64_t channels, int64_t features, bool channels_last) {
  Problem p = {groups, channels, features, {}, {}, {}, {}};
  p.slides[kBatch] = {.size = batch, .places = batch};
  p.slides[kHeight] = p.slides[kWidth] = {
      .size = size, .window = 3, .places = size, .before = 1};
  const auto [input, weights, output] = Shapes(p);
  p.input = DenseLayout(input, channels_last ? kLast : kFirst);
  p.weights = DenseLayout(weights, kFeaturesLast);
  p.output = DenseLayout(output, channels_last ? kLast : kFirst);
  return p;
}

template <typename T>
TestCase<T>::TestCase(const Problem& p)
    : problem(p),
      sizes{p.slides[kBatch].size, p.groups, p.channels, p.features} {
  std::minstd_rand random;
  for (int i = 0; std::vector<T>* array : {&input, &weights, &output}) {
    array->resize(lengths[i] = Count(Shapes(p)[i]));
    for (T& value : *array) value = static_cast<T>(random() % 7) - 3;
    ++i;
  }
  for (const Slide& s : std::span(p.slides).subspan(kDepth)) {
    slides.insert(slides.end(), {s.size, s.window, s.places, s.stride, s.before,
                                 s.dilation, s.window_dilation});
  }
}

template <typename T>
Call TestCase<T>::Forward() {
  const DType dtype = sizeof(T) == 4 ? DType::kF32 : DType::kF64;
  return {{{dtype, {&lengths[0], 1}, input.data()},
           {dtype, {&lengths[1], 1}, weights.data()}},
          {{dtype, {&lengths[2], 1}, output.data()}},
          {{"sizes", sizes},
           {"slides", slides},
           {"input_strides", problem.input.strides},
           {"weights_strides", problem.weights.strides},
           {"output_strides", problem.output.strides}}};
}

template <typename T>
Call TestCase<T>::Gradient() {
  Call call = Forward();
  std::swap(call.operands[1], call.results[0]);
  return call;
}

template <typename T>
std::vector<T> TestCase<T>::ExpectedOutput() const {
  std::vector<T> sums(output.size());
  ForEachTerm(problem, [&](int64_t x, int64_t w, int64_t y) {
    sums[y] += input[x] * weights[w];
  });
  return sums;
}

template <typename T>
std::vector<T> TestCase<T>::ExpectedGradient() const {
  std::vector<T> sums(weights.size());
  ForEachTerm(problem, [&](int64_t x, int64_t w, int64_t y) {
    sums[w] += input[x] * output[y];
  });
  return sums;
}

template struct TestCase<float>;
template struct TestCase<double>;

std::string Mismatches(void (*kernel)(const Call&), bool is_gradient) {
  std::string names;
  for (unsigned seed = 0; seed < 600; ++seed) {
    const Problem p = RandomProblem(seed, seed % 20 < 2 ? 8'000'000 : 200'000);
    if (!(seed % 3 ? Matches<float> : Matches<double>)(kernel, is_gradient, p))
      names += " seed " + std::to_string(seed);
  }
  for (bool last : {false, true}) {
    for (const Problem& p : {ImageProblem(2, 40, 150, 1, 1, last),
                             ImageProblem(1, 5, 1, 200, 130, last),
                             ImageProblem(3, 150, 1, 2, 1, last)}) {
      if (!Matches<float>(kernel, is_gradient, p))
        names += " image " + std::to_string(p.slides[kWidth].size);
    }
  }
  return names;
}

}  // namespace sgraph::kernels::convolution
