#include "cc/kernels/indexing/scatter_add.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <span>
#include <type_traits>
#include <vector>

#include "cc/kernels/workers.h"
#include "cc/pjrt_shim/base/tensor_type.h"

namespace sgraph::kernels {
namespace {

constexpr int kMostSerialTerms = 64;
// Each task reads all indices, which only wide rows pay for.
constexpr int64_t kLeastSharedWidth = 16, kElementsPerTask = 1 << 16;
// How many updates ahead a row is fetched.
constexpr int64_t kLookahead = 16;

template <typename Total, typename Term>
void AddRow(Total* __restrict total, const Term* __restrict terms,
            int64_t width) {
  for (int64_t i = 0; i < width; ++i) total[i] += terms[i];
}

// The numbers below `counters` that many of the indices have, once masked.
std::vector<int32_t> Frequent(std::span<const int32_t> indices, uint32_t mask,
                              uint32_t counters) {
  std::vector<int32_t> found;
  std::vector<uint8_t> counts(counters);
  for (const int32_t index : indices) {
    const uint32_t key = index & mask;
    if (key < counters && counts[key] <= kMostSerialTerms &&
        ++counts[key] > kMostSerialTerms)
      found.push_back(key);
  }
  return found;
}

// The rows that get too many updates to add in f32.
std::vector<int32_t> CrowdedRows(std::span<const int32_t> indices,
                                 int64_t rows) {
  if (rows * kMostSerialTerms <= std::ssize(indices)) {
    std::vector<int32_t> all(rows);
    std::iota(all.begin(), all.end(), 0);
    return all;
  }
  // Counters that rows share fit a cache, and mostly show that there is none.
  const int64_t shared = std::bit_ceil(indices.size() / 16 + 1);
  if (shared < rows / 4 && Frequent(indices, shared - 1, shared).empty())
    return {};
  return Frequent(indices, UINT32_MAX, rows);
}

template <typename T>
struct Scatter {
  T* table;
  const T* updates;
  std::span<const int32_t> indices;
  int64_t width;
  // Null, or for each row -1 or the place of its f64 total.
  const int32_t* places = nullptr;
  double* totals = nullptr;
};

// Adds the updates of the rows from `first` to `end`, in their order.
template <bool kIsNarrow, typename T>
void AddToRows(const Scatter<T> job, uint32_t first, uint32_t end) {
  const int64_t width = kIsNarrow ? 1 : job.width, count = job.indices.size();
  const auto is_own = [=](uint32_t row) { return row - first < end - first; };
  for (int64_t i = 0; i < count; ++i) {
    if (!kIsNarrow && i + kLookahead < count &&
        is_own(job.indices[i + kLookahead])) {
      const T* ahead = job.table + job.indices[i + kLookahead] * width;
      for (int64_t j = 0; j < std::min<int64_t>(width, 64); j += 64 / sizeof(T))
        __builtin_prefetch(ahead + j);
    }
    const int32_t row = job.indices[i];
    if (!is_own(row)) continue;
    if (std::is_same_v<T, float> && job.places && job.places[row] >= 0) {
      AddRow(job.totals + job.places[row] * width, job.updates + i * width,
             width);
    } else {
      AddRow(job.table + row * width, job.updates + i * width, width);
    }
  }
}

template <typename T>
void AddUpdates(const Call& call, int64_t rows, int64_t width, int64_t count) {
  Scatter<T> job = {call.result(0).as<T>(), call.operand(1).as<T>(),
                    std::span(call.operand(2).as<int32_t>(), count), width};
  std::vector<int32_t> crowded, places;
  if (std::is_same_v<T, float>) crowded = CrowdedRows(job.indices, rows);
  std::vector<double> totals(crowded.size() * width, -0.0);
  if (!crowded.empty()) {
    places.assign(rows, -1);
    for (size_t i = 0; i < crowded.size(); ++i) places[crowded[i]] = i;
    job.places = places.data(), job.totals = totals.data();
  }
  const int64_t tasks =
      width < kLeastSharedWidth
          ? 1
          : std::clamp<int64_t>(count * width / kElementsPerTask, 1,
                                call.workers.threads());
  call.workers.ForEach(tasks, [&](int64_t task, int) {
    (width == 1 ? AddToRows<true, T>
                : AddToRows<false, T>)(job, rows * task / tasks,
                                       rows * (task + 1) / tasks);
  });
  for (size_t i = 0; i < crowded.size(); ++i)
    AddRow(job.table + crowded[i] * width, &totals[i * width], width);
}

}  // namespace

void ScatterAdd(const Call& call) {
  const Array &table = call.operand(0), &updates = call.operand(1),
              &indices = call.operand(2), &result = call.result(0);
  Expect(table.rank() == 2 && table.shape[0] <= INT32_MAX &&
             result.dtype == table.dtype &&
             std::ranges::equal(result.shape, table.shape),
         "a table of under 2^31 rows, and a result of its type");
  const int64_t rows = table.shape[0], width = table.shape[1],
                count = indices.size();
  Expect(indices.dtype == DType::kI32 && updates.dtype == table.dtype &&
             updates.rank() == 2 && updates.shape[0] == count &&
             updates.shape[1] == width,
         "a row of the table's type for each i32 index");
  if (table.size() == 0) return;
  if (result.data != table.data)
    std::memcpy(result.data, table.data,
                table.size() * ElementSize(table.dtype));
  switch (table.dtype) {
    case DType::kF32:
      return AddUpdates<float>(call, rows, width, count);
    case DType::kF64:
      return AddUpdates<double>(call, rows, width, count);
    case DType::kI32:
    case DType::kU32:
      return AddUpdates<uint32_t>(call, rows, width, count);
    case DType::kI64:
    case DType::kU64:
      return AddUpdates<uint64_t>(call, rows, width, count);
    default:
      FailExpectation("f32, f64, or integers of 32 or 64 bits");
  }
}

}  // namespace sgraph::kernels
