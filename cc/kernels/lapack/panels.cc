#include "cc/kernels/lapack/panels.h"

#include <immintrin.h>

#include <algorithm>
#include <atomic>
#include <utility>
#include <vector>

#include "cc/kernels/lapack/pieces.h"

namespace sgraph::kernels::lapack {
namespace {

// An update packs its panel anew, so it takes up to this many panels' columns.
constexpr int64_t kGroup = 4;
// Some 50 microseconds.
constexpr int kSpins = 2000;

// Applies the panel at `start` to the columns from `first` to `end`.
struct Step {
  int64_t start, first, end;
  // Whether those are the next panel, which it then factors.
  bool factors = false;
  // It waits for these earlier steps: the one that factors its panel, if any,
  // and those that gave its columns their last update.
  std::vector<size_t> needs = {};
};

std::vector<Step> Steps(const Panels& panels) {
  std::vector<Step> steps;
  size_t previous = 0;  // The first step of the panel before.
  for (int64_t start = 0; start < panels.count; start += panels.width) {
    const size_t own = steps.size();
    const int64_t next = std::min(start + panels.width, panels.count);
    for (int64_t first = next; first < panels.total; first = steps.back().end) {
      const bool factors = first == next && next < panels.count;
      const int64_t end =
          factors ? std::min(first + panels.width, panels.count)
                  : std::min(RoundUp(first + 1, kGroup * panels.width),
                             panels.total);
      Step step = {start, first, end, factors};
      for (size_t i = previous; i < own; ++i) {
        if (steps[i].factors || (steps[i].first < end && first < steps[i].end))
          step.needs.push_back(i);
      }
      steps.push_back(std::move(step));
    }
    previous = own;
  }
  return steps;
}

void WaitUntilSet(const std::atomic<int>& flag) {
  for (int spins = 0; spins < kSpins && !flag; ++spins) _mm_pause();
  flag.wait(0);
}

}  // namespace

void Panels::Run(const Workers& workers) const {
  if (count == 0) return;
  factor(0, std::min(width, count));
  const std::vector<Step> steps = Steps(*this);
  std::vector<std::atomic<int>> has_ended(steps.size());
  std::atomic<bool> has_failed = false;
  const auto end = [&](size_t index) {
    has_ended[index] = 1;
    has_ended[index].notify_all();
  };
  // Steps are taken in order, so a thread only ever waits for a running one.
  ForEach(workers, steps.size(), work, [&](int64_t index) {
    const Step& step = steps[index];
    for (size_t need : step.needs) WaitUntilSet(has_ended[need]);
    if (has_failed) return;
    try {
      update(step.start, std::min(width, count - step.start), step.first,
             step.end - step.first);
      if (step.factors) factor(step.first, step.end - step.first);
    } catch (...) {
      has_failed = true;
      for (size_t each = 0; each < steps.size(); ++each) end(each);
      throw;
    }
    end(index);
  });
}

}  // namespace sgraph::kernels::lapack
