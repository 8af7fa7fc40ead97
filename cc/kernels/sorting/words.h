#ifndef SGRAPH_CC_KERNELS_SORTING_WORDS_H_
#define SGRAPH_CC_KERNELS_SORTING_WORDS_H_

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

#include "cc/kernels/instruction_set.h"

namespace sgraph::kernels {

struct KeyRange {
  int64_t least = std::numeric_limits<int64_t>::max();
  int64_t greatest = std::numeric_limits<int64_t>::min();

  void Add(int64_t key) {
    least = std::min(least, key);
    greatest = std::max(greatest, key);
  }
  // How many it takes to tell all its keys apart.
  int bits() const {
    return std::bit_width(static_cast<uint64_t>(greatest) - least);
  }
};

// Puts the leading bits of a key above an index, in an integer that is not
// negative. Such *words* are in the order of a stable sort by those bits.
struct Packing {
  Packing(KeyRange range, int index_bits, int word_bits)
      : least(range.least),
        index_bits(index_bits),
        dropped_bits(std::max(range.bits() + index_bits - (word_bits - 1), 0)) {
  }

  int64_t Word(int64_t key, int64_t index) const {
    return (key - least) >> dropped_bits << index_bits | index;
  }

  uint64_t least;
  int index_bits;
  int dropped_bits;
};

// Vectorized passes over keys and words.
struct WordLoops {
  // Replaces each key by its exclusive or with `flip`.
  KeyRange (*flip_and_measure)(int64_t* keys, int64_t count, int64_t flip);
  // The indices count from `index`, and start again at `length`.
  void (*pack_narrow)(Packing, const int64_t* keys, int64_t count,
                      int64_t index, int64_t length, int32_t* words);
  // `words` may be `keys`.
  void (*pack_wide)(Packing, const int64_t* keys, int64_t count, int64_t index,
                    int64_t length, int64_t* words);
  void (*widen)(const int32_t* narrow, int64_t count, int64_t* words);
  void (*keep_bits)(int64_t* words, int64_t count, int64_t mask);
  // The first word that has the key of the word after it; or else `end`.
  int64_t* (*find_tie)(int64_t* begin, int64_t* end, int index_bits);
};

const WordLoops& WordLoopsFor(InstructionSet set);

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_SORTING_WORDS_H_
