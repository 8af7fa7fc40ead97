#include "cc/kernels/sorting/sort.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <span>

#include "cc/kernels/scratch.h"
#include "cc/kernels/sorting/integer_sort.h"
#include "cc/kernels/sorting/keys.h"
#include "cc/kernels/sorting/rows.h"
#include "cc/kernels/sorting/stable_order.h"

namespace sgraph::kernels {
namespace {

constexpr int64_t kIndices = -1;

// Without indices, since only zeros and NaNs show whether a sort is stable.
template <typename Key>
void SortValues(const Call& call, const Array& x, const Array& sorted) {
  const KeyCodec<Key> codec = CodecFor<Key>(x.dtype, call.instruction_set);
  const bool is_in_result = ElementSize(x.dtype) == sizeof(Key);
  ForEachBlock(call.workers, AllRows(x), [&](Rows rows, const Workers& team) {
    const int64_t start = rows.start();
    const auto scratch =
        is_in_result ? Scratch<Key>() : Scratch<Key>(rows.size());
    Key* keys = is_in_result ? sorted.as<Key>() + start : scratch.data();
    std::atomic<bool> is_ambiguous = false;
    ForEachChunk(team, rows.size(), [&](int64_t begin, int64_t end) {
      if (codec.encode(ElementAt(x, start + begin), end - begin, keys + begin))
        is_ambiguous = true;
    });
    SortIntegers(keys, rows.count, rows.length, call.instruction_set, team);
    ForEachChunk(team, rows.size(), [&](int64_t begin, int64_t end) {
      codec.decode(keys + begin, end - begin, ElementAt(sorted, start + begin));
    });
    if (!is_ambiguous) return;
    for (int64_t at = start; at < start + rows.size(); at += rows.length)
      codec.restore(ElementAt(x, at), rows.length, ElementAt(sorted, at));
  });
}

// Fills the elements from `begin` to `end` of rows that start at `to`.
template <size_t kBytes>
void Gather(const std::byte* from, const int64_t* indices, int64_t begin,
            int64_t end, int64_t length, std::byte* to) {
  for (int64_t row = begin - begin % length; row < end; row += length) {
    const int64_t stop = std::min(row + length, end);
    for (int64_t i = std::max(row, begin); i < stop; ++i)
      std::memcpy(to + i * kBytes, from + (row + indices[i]) * kBytes, kBytes);
  }
}

auto GatherFor(DType dtype) {
  switch (ElementSize(dtype)) {
    case 1:
      return Gather<1>;
    case 2:
      return Gather<2>;
    case 4:
      return Gather<4>;
    case 8:
      return Gather<8>;
    default:
      return Gather<16>;
  }
}

void SortByIndices(const Call& call, std::span<const Array> keys,
                   std::span<const int64_t> sources) {
  const StableOrder order(keys, /*is_descending=*/false, call.instruction_set);
  const Rows all = AllRows(keys[0]);
  ForEachBlock(call.workers, all, [&](Rows rows, const Workers& team) {
    const int64_t start = rows.start();
    const Scratch<int64_t> scratch(rows.size());
    int64_t* const indices = scratch.data();
    order.OfRows(rows, indices, team);
    ForEachChunk(team, rows.size(), [&](int64_t begin, int64_t end) {
      for (size_t i = 0; i < sources.size(); ++i) {
        const Array& result = call.results[i];
        if (sources[i] != kIndices) {
          GatherFor(result.dtype)(ElementAt(call.operands[sources[i]], start),
                                  indices, begin, end, rows.length,
                                  ElementAt(result, start));
        } else if (result.dtype == DType::kI32) {
          std::copy(indices + begin, indices + end,
                    result.as<int32_t>() + start + begin);
        } else {
          std::copy(indices + begin, indices + end,
                    result.as<int64_t>() + start + begin);
        }
      }
    });
  });
}

}  // namespace

void Sort(const Call& call) {
  const Array& first = call.operand(0);
  const int64_t keys = call.Int("keys"), operands = call.operands.size();
  const std::span<const int64_t> sources = call.Ints("sources");
  Expect(first.rank() > 0, "an axis to sort");
  Expect(1 <= keys && keys <= operands, "keys among the operands");
  Expect(sources.size() == call.results.size(), "a source for each result");
  for (const auto* arrays : {&call.operands, &call.results}) {
    for (const Array& x : *arrays)
      Expect(std::ranges::equal(x.shape, first.shape), "arrays of one shape");
  }
  if (first.size() == 0) return;
  for (size_t i = 0; i < sources.size(); ++i) {
    const auto& [dtype, shape, data] = call.results[i];
    Expect(std::ranges::count(call.operands, data, &Array::data) == 0,
           "results apart from the operands");
    if (sources[i] == kIndices) {
      Expect(dtype == DType::kI64 ||
                 (dtype == DType::kI32 && shape.back() - 1 <= INT32_MAX),
             "a dtype that holds the indices");
    } else {
      Expect(call.operand(sources[i]).dtype == dtype,
             "results of their sources' dtypes");
    }
  }

  if (keys > 1 || sources.size() != 1 || sources[0] != 0) {
    SortByIndices(call, std::span(call.operands).first(keys), sources);
  } else if (ElementSize(first.dtype) <= sizeof(int32_t)) {
    SortValues<int32_t>(call, first, call.results[0]);
  } else {
    SortValues<int64_t>(call, first, call.results[0]);
  }
}

}  // namespace sgraph::kernels
