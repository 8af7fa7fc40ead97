#include "cc/kernels/sorting/words.h"

#include <algorithm>

#include "cc/kernels/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cc/kernels/sorting/words.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sgraph::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

KeyRange FlipAndMeasure(int64_t* keys, int64_t count, int64_t flip) {
  KeyRange range;
  for (int64_t i = 0; i < count; ++i) range.Add(keys[i] ^= flip);
  return range;
}

template <typename Word>
void Pack(Packing packing, const int64_t* keys, int64_t count, int64_t index,
          int64_t length, Word* words) {
  for (int64_t start = 0; start < count; index = 0) {
    const int64_t end = std::min(count, start + length - index);
#pragma GCC ivdep
    for (int64_t i = start; i < end; ++i)
      words[i] = static_cast<Word>(packing.Word(keys[i], index + i - start));
    start = end;
  }
}

void Widen(const int32_t* narrow, int64_t count, int64_t* words) {
  for (int64_t i = 0; i < count; ++i) words[i] = narrow[i];
}

void KeepBits(int64_t* words, int64_t count, int64_t mask) {
  for (int64_t i = 0; i < count; ++i) words[i] &= mask;
}

int64_t* FindTie(int64_t* word, int64_t* end, int index_bits) {
  const hn::ScalableTag<int64_t> d;
  const int64_t lanes = hn::Lanes(d), limit = int64_t{1} << index_bits;
  for (; end - word > lanes; word += lanes) {
    const auto changes = hn::Xor(hn::LoadU(d, word), hn::LoadU(d, word + 1));
    const intptr_t lane =
        hn::FindFirstTrue(d, hn::Lt(changes, hn::Set(d, limit)));
    if (lane >= 0) return word + lane;
  }
  for (; end - word > 1; ++word) {
    if ((word[0] ^ word[1]) < limit) return word;
  }
  return end;
}

const WordLoops& Loops() {
  static constexpr WordLoops kLoops = {
      FlipAndMeasure, Pack<int32_t>, Pack<int64_t>, Widen, KeepBits, FindTie};
  return kLoops;
}

}  // namespace
}  // namespace sgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sgraph::kernels {

const WordLoops& WordLoopsFor(InstructionSet set) {
  return SGRAPH_FOR_INSTRUCTION_SET(Loops, set)();
}

}  // namespace sgraph::kernels
#endif
