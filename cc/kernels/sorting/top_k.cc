#include "cc/kernels/sorting/top_k.h"

#include <algorithm>
#include <span>

#include "cc/kernels/scratch.h"
#include "cc/kernels/simd.h"
#include "cc/kernels/sorting/integer_sort.h"
#include "cc/kernels/sorting/keys.h"
#include "cc/kernels/sorting/rows.h"
#include "cc/kernels/sorting/stable_order.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cc/kernels/sorting/top_k.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sgraph::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// A key that at least k of `keys` reach, and seldom many more: the kth greatest
// among the maxima of about 3k interleaved groups. There are that many keys.
template <typename Key>
Key Threshold(std::span<const Key> keys, int64_t k, Key* maxima,
              InstructionSet set) {
  const hn::ScalableTag<Key> d;
  const int64_t lanes = hn::Lanes(d), groups = RoundUp(3 * k, 16);
  std::copy_n(keys.data(), groups, maxima);
  for (int64_t start = groups; start + groups <= std::ssize(keys);
       start += groups) {
    for (int64_t i = 0; i < groups; i += lanes) {
      const auto next = hn::LoadU(d, &keys[start + i]);
      hn::StoreU(hn::Max(hn::LoadU(d, maxima + i), next), d, maxima + i);
    }
  }
  SortIntegers(maxima, 1, groups, set);
  return maxima[groups - k];
}

// Lists at least k positions, which include those of the k greatest keys.
template <typename Key>
int64_t ListCandidates(std::span<const Key> keys, int64_t k, Key* maxima,
                       InstructionSet set, int64_t* positions) {
  const hn::ScalableTag<Key> d;
  const int64_t lanes = hn::Lanes(d), length = keys.size();
  const Key threshold = Threshold(keys, k, maxima, set);
  int64_t count = 0, i = 0;
  // Once k are listed, later keys that only equal the threshold have lost.
  for (; i + lanes <= length; i += lanes) {
    const auto next = hn::LoadU(d, &keys[i]), limit = hn::Set(d, threshold);
    const auto passes = count < k ? hn::Ge(next, limit) : hn::Gt(next, limit);
    for (uint64_t bits = hn::BitsFromMask(d, passes); bits; bits &= bits - 1)
      positions[count++] = i + hwy::Num0BitsBelowLS1Bit_Nonzero64(bits);
  }
  for (; i < length; ++i) {
    if (keys[i] >= threshold) positions[count++] = i;
  }
  return count;
}

auto NarrowLister() { return &ListCandidates<int32_t>; }
auto WideLister() { return &ListCandidates<int64_t>; }

}  // namespace
}  // namespace sgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sgraph::kernels {
namespace {

void BySorting(const Call& call, const StableOrder& order, Rows all, int64_t k,
               int32_t* result) {
  ForEachBlock(call.workers, all, [&](Rows rows, const Workers& team) {
    const Scratch<int64_t> indices(rows.size());
    order.OfRows(rows, indices.data(), team);
    for (int64_t row = 0; row < rows.count; ++row)
      std::copy_n(&indices[row * rows.length], k,
                  result + (rows.first + row) * k);
  });
}

// Cuts long rows into segments that stay in the cache, and sorts only the
// candidates of each segment, and then the winners of all.
template <typename Key, typename Lister>
void ByThreshold(const Call& call, const StableOrder& order, Rows all,
                 int64_t k, Lister list_candidates, int32_t* result) {
  const Array& x = call.operands[0];
  const KeyCodec<Key> codec = CodecFor<Key>(x.dtype, call.instruction_set);
  const int64_t segments =
      std::max<int64_t>(all.length / std::max(kChunk, 128 * k), 1);
  const int64_t longest = CeilDiv(all.length, segments);
  const int64_t parts = all.count * segments;
  const int64_t parts_per_task = CeilDiv(4 * kChunk, longest);
  const Scratch<int64_t> winners(segments > 1 ? parts * k : 0);
  call.workers.ForEach(CeilDiv(parts, parts_per_task), [&](int64_t task, int) {
    const Scratch<Key> keys(longest), maxima(longest);
    const Scratch<int64_t> scratch(longest);
    const int64_t end = std::min(parts, (task + 1) * parts_per_task);
    for (int64_t part = task * parts_per_task; part < end; ++part) {
      const int64_t row = part / segments, segment = part % segments;
      const int64_t begin = all.length * segment / segments;
      const int64_t length = all.length * (segment + 1) / segments - begin;
      codec.encode(ElementAt(x, row * all.length + begin), length, keys.data());
      const std::span<int64_t> indices(
          scratch.data(),
          list_candidates(std::span<const Key>(keys.data(), length), k,
                          maxima.data(), call.instruction_set, scratch.data()));
      for (int64_t& index : indices) index += begin;
      order.OfSubset(row, indices);
      if (segments > 1) {
        std::copy_n(indices.begin(), k, &winners[part * k]);
      } else {
        std::copy_n(indices.begin(), k, result + row * k);
      }
    }
  });
  if (segments == 1) return;
  call.workers.ForEach(all.count, [&](int64_t row, int) {
    const std::span<int64_t> indices(&winners[row * segments * k],
                                     segments * k);
    order.OfSubset(row, indices);
    std::copy_n(indices.begin(), k, result + row * k);
  });
}

}  // namespace

void TopK(const Call& call) {
  const Array &x = call.operand(0), &indices = call.result(0);
  Expect(
      x.rank() > 0 && indices.rank() == x.rank() &&
          std::equal(x.shape.begin(), x.shape.end() - 1, indices.shape.begin()),
      "a row of indices for each row");
  const int64_t k = indices.shape.back(), length = x.shape.back();
  Expect(indices.dtype == DType::kI32 && k <= length && length <= INT32_MAX,
         "int32 indices, no more than a row has");
  if (indices.size() == 0) return;
  Expect(indices.data != x.data, "a result apart from the operand");

  const InstructionSet set = call.instruction_set;
  const StableOrder order({&x, 1}, /*is_descending=*/true, set);
  int32_t* const result = indices.as<int32_t>();
  if (length < 32 + 10 * k) {
    BySorting(call, order, AllRows(x), k, result);
  } else if (ElementSize(x.dtype) <= sizeof(int32_t)) {
    ByThreshold<int32_t>(call, order, AllRows(x), k,
                         SGRAPH_FOR_INSTRUCTION_SET(NarrowLister, set)(),
                         result);
  } else {
    ByThreshold<int64_t>(call, order, AllRows(x), k,
                         SGRAPH_FOR_INSTRUCTION_SET(WideLister, set)(), result);
  }
}

}  // namespace sgraph::kernels
#endif
