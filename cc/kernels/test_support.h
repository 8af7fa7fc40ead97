#ifndef SGRAPH_CC_KERNELS_TEST_SUPPORT_H_
#define SGRAPH_CC_KERNELS_TEST_SUPPORT_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <random>
#include <thread>
#include <utility>
#include <vector>

#include "cc/kernels/call.h"
#include "cc/kernels/instruction_set.h"
#include "cc/kernels/workers.h"
#include "cc/pjrt_shim/base/tensor_type.h"

namespace sgraph::kernels {

// Those that this machine has.
inline std::vector<InstructionSet> InstructionSets() {
  std::vector<InstructionSet> sets;
  for (int set = 0; set <= static_cast<int>(BestInstructionSet()); ++set)
    sets.push_back(static_cast<InstructionSet>(set));
  return sets;
}

// The last copy joins the threads that it started.
inline Workers TestWorkers(int threads) {
  auto started = std::make_shared<std::vector<std::jthread>>();
  return Workers(threads, [started](std::function<void()> help) {
    if (started->size() > 64) started->clear();
    started->emplace_back(std::move(help));
  });
}

// It has no spare room, so that a sanitizer sees any access past its end.
template <typename T>
struct TestArray {
  DType dtype;
  std::vector<int64_t> shape;
  std::vector<T> values;

  TestArray(DType dtype, std::vector<int64_t> shape)
      : dtype(dtype),
        shape(std::move(shape)),
        values(Array{dtype, this->shape, nullptr}.size()) {}

  // Fills it with values from `low` to `high`.
  TestArray& Randomize(unsigned seed, double low = -1, double high = 1) {
    std::mt19937 random(seed);
    std::uniform_real_distribution<double> uniform(low, high);
    for (T& value : values) value = static_cast<T>(uniform(random));
    return *this;
  }

  operator Array() { return {dtype, shape, values.data()}; }
};

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_TEST_SUPPORT_H_
