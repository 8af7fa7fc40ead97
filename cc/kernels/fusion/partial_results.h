#ifndef SGRAPH_CC_KERNELS_FUSION_PARTIAL_RESULTS_H_
#define SGRAPH_CC_KERNELS_FUSION_PARTIAL_RESULTS_H_

#include <cstddef>
#include <cstdint>

#include "cc/kernels/call.h"
#include "cc/kernels/fusion/reducer.h"
#include "cc/kernels/scratch.h"

namespace sgraph::kernels {

// Reduces `rows` rows of `count` totals to the first, by pairs. `indices` go
// with the totals of an argmax, and are else null.
void FoldRows(const Reducer& reducer, std::byte* totals, int64_t* indices,
              int64_t rows, int64_t count);

// A reduction's result, each element of which comes in `parts` parts.
class PartialResults {
 public:
  PartialResults() = default;
  PartialResults(const Reducer& reducer, const Array& result, int64_t parts);

  // One part of the elements from `start`. Threads may add others at once.
  void Add(int64_t part, int64_t start, int64_t count, const std::byte* totals,
           const int64_t* indices) const;
  // Completes the result, when all parts are there.
  void Finish() const;

 private:
  void Write(int64_t start, int64_t count, const std::byte* totals,
             const int64_t* indices) const;

  const Reducer* reducer_ = nullptr;
  const Array* result_ = nullptr;
  int64_t parts_ = 1, size_ = 0;
  Scratch<std::byte> totals_;
  Scratch<int64_t> indices_;
};

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_FUSION_PARTIAL_RESULTS_H_
