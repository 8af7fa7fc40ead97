#ifndef SGRAPH_CC_KERNELS_SORTING_STABLE_ORDER_H_
#define SGRAPH_CC_KERNELS_SORTING_STABLE_ORDER_H_

#include <cstdint>
#include <span>
#include <vector>

#include "cc/kernels/call.h"
#include "cc/kernels/instruction_set.h"
#include "cc/kernels/sorting/keys.h"
#include "cc/kernels/sorting/rows.h"
#include "cc/kernels/workers.h"

namespace sgraph::kernels {

// The order that a stable sort gives to rows, lexicographic in several keys.
//
// It sorts *words*: integers with as many of a key's leading bits as fit above
// an element's index. Words that tie in those bits are sorted again, by the
// bits that follow or by the next key.
class StableOrder {
 public:
  // The keys have one shape, with an axis and an element.
  StableOrder(std::span<const Array> keys, bool is_descending,
              InstructionSet set);

  // Gives each of `rows` its indices, in order.
  void OfRows(Rows rows, int64_t* indices, const Workers& workers) const;

  // Puts some of the indices of one row in order.
  void OfSubset(int64_t row, std::span<int64_t> indices) const;

 private:
  struct Column {
    Array values;
    KeyCodec<int64_t> codec;
  };
  // Words of one row that tie in every column before `column`.
  struct Run {
    std::span<int64_t> words;
    size_t column;
  };

  // Returns the first column that the words' order may leave open.
  size_t SortByFirstColumn(Rows rows, int64_t* words,
                           const Workers& workers) const;
  void BreakTies(Rows rows, int64_t* words, size_t column,
                 const Workers& workers) const;
  // Sorts `run`. `pending` is empty before and after, and saves allocations.
  void Finish(int64_t row, Run run, std::vector<Run>& pending) const;

  std::vector<Column> columns_;
  int64_t length_;
  int index_bits_;
  int64_t index_mask_;
  int64_t flip_;  // All ones reverse the order of the keys.
  InstructionSet set_;
};

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_SORTING_STABLE_ORDER_H_
