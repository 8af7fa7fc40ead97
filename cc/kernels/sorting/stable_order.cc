#include "cc/kernels/sorting/stable_order.h"

#include <algorithm>
#include <bit>
#include <mutex>

#include "cc/kernels/scratch.h"
#include "cc/kernels/sorting/integer_sort.h"
#include "cc/kernels/sorting/words.h"

namespace sgraph::kernels {
namespace {

// Words of 32 bits sort over twice as fast. Beside an index of up to this many
// bits, so few of their keys tie that a second sort of those costs less.
constexpr int kMostNarrowIndexBits = 10;

// Calls `task` with each run of two or more sorted words that have one key.
template <typename Task>
void ForEachTie(const WordLoops& loops, std::span<int64_t> words,
                int index_bits, const Task& task) {
  int64_t *word = words.data(), *const end = word + words.size();
  while ((word = loops.find_tie(word, end, index_bits)) != end) {
    int64_t* const first = word;
    while (word != end && (*word ^ *first) >> index_bits == 0) ++word;
    task(std::span(first, word));
  }
}

}  // namespace

StableOrder::StableOrder(std::span<const Array> keys, bool is_descending,
                         InstructionSet set)
    : length_(keys[0].shape.back()),
      index_bits_(std::bit_width(static_cast<uint64_t>(length_ - 1))),
      index_mask_((int64_t{1} << index_bits_) - 1),
      flip_(is_descending ? -1 : 0),
      set_(set) {
  for (const Array& key : keys)
    columns_.push_back({key, CodecFor<int64_t>(key.dtype, set)});
}

void StableOrder::OfRows(Rows rows, int64_t* indices,
                         const Workers& workers) const {
  const size_t column = SortByFirstColumn(rows, indices, workers);
  if (column < columns_.size()) BreakTies(rows, indices, column, workers);
  ForEachChunk(workers, rows.size(), [&](int64_t begin, int64_t end) {
    WordLoopsFor(set_).keep_bits(indices + begin, end - begin, index_mask_);
  });
}

void StableOrder::OfSubset(int64_t row, std::span<int64_t> indices) const {
  std::vector<Run> pending;
  Finish(row, {indices, 0}, pending);
  for (int64_t& word : indices) word &= index_mask_;
}

size_t StableOrder::SortByFirstColumn(Rows rows, int64_t* words,
                                      const Workers& workers) const {
  const WordLoops& loops = WordLoopsFor(set_);
  const auto& [values, codec] = columns_[0];
  KeyRange range;
  std::mutex mutex;
  ForEachChunk(workers, rows.size(), [&](int64_t begin, int64_t end) {
    codec.encode(ElementAt(values, rows.start() + begin), end - begin,
                 words + begin);
    const KeyRange own =
        loops.flip_and_measure(words + begin, end - begin, flip_);
    const std::scoped_lock lock(mutex);
    range.Add(own.least);
    range.Add(own.greatest);
  });

  const auto sort = [&](Packing packing, auto pack, auto* packed) {
    ForEachChunk(workers, rows.size(), [&](int64_t begin, int64_t end) {
      pack(packing, words + begin, end - begin, begin % length_, length_,
           packed + begin);
    });
    SortIntegers(packed, rows.count, length_, set_, workers);
    return packing.dropped_bits == 0 ? 1 : 0;
  };
  if (index_bits_ > kMostNarrowIndexBits && range.bits() + index_bits_ >= 32)
    return sort(Packing(range, index_bits_, 64), loops.pack_wide, words);
  const Scratch<int32_t> narrow(rows.size());
  const size_t column =
      sort(Packing(range, index_bits_, 32), loops.pack_narrow, narrow.data());
  ForEachChunk(workers, rows.size(), [&](int64_t begin, int64_t end) {
    loops.widen(narrow.data() + begin, end - begin, words + begin);
  });
  return column;
}

void StableOrder::BreakTies(Rows rows, int64_t* words, size_t column,
                            const Workers& workers) const {
  const WordLoops& loops = WordLoopsFor(set_);
  const auto finish = [&](int64_t row, std::span<int64_t> part) {
    std::vector<Run> pending;
    ForEachTie(loops, part, index_bits_, [&](std::span<int64_t> tie) {
      Finish(row, {tie, column}, pending);
    });
  };
  for (int64_t row = rows.first; row < rows.first + rows.count; ++row) {
    int64_t* const end = words + length_;
    if (workers.threads() == 1) {
      finish(row, {words, end});
    } else {
      // No tie crosses a cut.
      std::vector<int64_t*> cuts = {words};
      while (cuts.back() != end) {
        int64_t* last = cuts.back() + std::min(kChunk, end - cuts.back()) - 1;
        cuts.push_back(std::upper_bound(last, end, *last | index_mask_));
      }
      workers.ForEach(cuts.size() - 1, [&](int64_t part, int) {
        finish(row, {cuts[part], cuts[part + 1]});
      });
    }
    words = end;
  }
}

void StableOrder::Finish(int64_t row, Run run,
                         std::vector<Run>& pending) const {
  // A loop, since there may be more columns than the stack has room for.
  while (true) {
    const Column& column = columns_[run.column];
    const auto key = [&](int64_t word) {
      const int64_t element = row * length_ + (word & index_mask_);
      return column.codec.key_at(column.values.data, element) ^ flip_;
    };
    KeyRange range;
    for (int64_t word : run.words) range.Add(key(word));
    const Packing packing(range, index_bits_, 64);
    for (int64_t& word : run.words) {
      // The clamp only acts if another thread writes to the operand.
      word = packing.Word(std::clamp(key(word), range.least, range.greatest),
                          word & index_mask_);
    }
    if (!std::ranges::is_sorted(run.words))
      SortIntegers(run.words.data(), 1, run.words.size(), set_);
    const size_t next = run.column + (packing.dropped_bits == 0);
    if (next < columns_.size()) {
      ForEachTie(
          WordLoopsFor(set_), run.words, index_bits_,
          [&](std::span<int64_t> tie) { pending.push_back({tie, next}); });
    }
    if (pending.empty()) return;
    run = pending.back();
    pending.pop_back();
  }
}

}  // namespace sgraph::kernels
