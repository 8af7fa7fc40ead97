#ifndef SGRAPH_CC_KERNELS_CONVOLUTION_TEST_CASES_H_
#define SGRAPH_CC_KERNELS_CONVOLUTION_TEST_CASES_H_

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "cc/kernels/call.h"
#include "cc/kernels/convolution/problem.h"

namespace sgraph::kernels::convolution {

// A layout with the axes in `order`, from the outermost.
Layout DenseLayout(const Axes& sizes, const std::array<int, 6>& order);

// Any geometry and layouts, with at most `terms` multiplications.
Problem RandomProblem(unsigned seed, int64_t terms);

// Two-dimensional, with a window of 3 by 3 and padding of 1.
Problem ImageProblem(int64_t batch, int64_t size, int64_t groups,
                     int64_t channels, int64_t features, bool channels_last);

// The arrays and attributes of a call. Each array has small whole numbers, so
// that sums in any order are exact.
template <typename T>
struct TestCase {
  explicit TestCase(const Problem& problem);

  // These overwrite the output and the weights.
  Call Forward();
  Call Gradient();
  // The same results, by the definition.
  std::vector<T> ExpectedOutput() const;
  std::vector<T> ExpectedGradient() const;

  Problem problem;
  std::vector<T> input, weights, output;
  std::vector<int64_t> sizes, slides;
  std::array<int64_t, 3> lengths;
};

// Runs `kernel` on problems of every kind, for each dtype, instruction set and
// thread count. Returns the names of those whose results are wrong.
std::string Mismatches(void (*kernel)(const Call&), bool is_gradient);

}  // namespace sgraph::kernels::convolution

#endif  // SGRAPH_CC_KERNELS_CONVOLUTION_TEST_CASES_H_
