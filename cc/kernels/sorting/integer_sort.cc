#include "cc/kernels/sorting/integer_sort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <vector>

#include "cc/kernels/simd.h"

// VQSort's pivots are random, but equal integers cannot be told apart, so its
// results are not. This keeps it from needing Highway's compiled library.
#define VQSORT_ONLY_STATIC 1

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cc/kernels/sorting/integer_sort.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which includes this file for each instruction set.
#include "hwy/contrib/sort/vqsort-inl.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sgraph::kernels::HWY_NAMESPACE {
namespace {

// SSE2 lacks the comparisons and shuffles that VQSort gains by.
#if HWY_TARGET == HWY_SSE2

template <typename Key>
void SortRow(Key* keys, int64_t length) {
  std::sort(keys, keys + length);
}

template <typename Key>
int64_t Partition(std::span<Key> keys, Key pivot) {
  return std::partition(keys.begin(), keys.end(),
                        [pivot](Key key) { return key <= pivot; }) -
         keys.begin();
}

#else

namespace hn = hwy::HWY_NAMESPACE;

template <typename Key>
void SortRow(Key* keys, int64_t length) {
  hn::VQSortStatic(keys, length, hwy::SortAscending());
}

// Moves the keys up to `pivot` to the front, and counts them. There must be
// more keys than VQSort's sorting networks take.
template <typename Key>
int64_t Partition(std::span<Key> keys, Key pivot) {
  const hn::SortTag<Key> d;
  const hn::detail::MakeTraits<Key, hwy::SortAscending> traits;
  HWY_ALIGN Key
      buffer[hwy::SortConstants::BufBytes<Key, 1>(HWY_MAX_BYTES) / sizeof(Key)];
  return hn::detail::Partition(d, traits, keys.data(), keys.size(),
                               hn::Set(d, pivot), buffer);
}

#endif

constexpr int64_t kLeastToSplit = 1 << 14;

template <typename Key>
Key SampleMedian(std::span<const Key> keys) {
  std::array<Key, 127> samples;
  const size_t step = keys.size() / samples.size();
  for (size_t i = 0; i < samples.size(); ++i) samples[i] = keys[i * step];
  SortRow(samples.data(), samples.size());
  return samples[samples.size() / 2];
}

// Takes the first levels of a quicksort breadth first, until there are several
// parts for each worker.
template <typename Key>
void SortInParallel(std::span<Key> row, const Workers& workers) {
  std::vector<std::span<Key>> parts = {row};
  while (std::ssize(parts) < 4 * workers.threads() &&
         row.size() / parts.size() >= kLeastToSplit) {
    std::vector<std::span<Key>> halves(2 * parts.size());
    workers.ForEach(parts.size(), [&](int64_t index, int) {
      const std::span<Key> part = parts[index];
      const int64_t front = part.size() < kLeastToSplit / 2
                                ? 0
                                : Partition(part, SampleMedian<Key>(part));
      halves[2 * index] = part.first(front);
      halves[2 * index + 1] = part.subspan(front);
    });
    parts.swap(halves);
  }
  workers.ForEach(parts.size(), [&](int64_t index, int) {
    SortRow(parts[index].data(), parts[index].size());
  });
}

template <typename Key>
void SortRows(Key* keys, int64_t rows, int64_t length, const Workers& workers) {
  const bool is_shared = workers.threads() > 1 && length >= kLeastToSplit;
  for (int64_t row = 0; row < rows; ++row, keys += length) {
    if (is_shared) {
      SortInParallel(std::span(keys, length), workers);
    } else {
      SortRow(keys, length);
    }
  }
}

void SortNarrow(int32_t* keys, int64_t rows, int64_t length,
                const Workers& workers) {
  SortRows(keys, rows, length, workers);
}

void SortWide(int64_t* keys, int64_t rows, int64_t length,
              const Workers& workers) {
  SortRows(keys, rows, length, workers);
}

}  // namespace
}  // namespace sgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sgraph::kernels {

void SortIntegers(int32_t* keys, int64_t rows, int64_t length,
                  InstructionSet set, const Workers& workers) {
  SGRAPH_FOR_INSTRUCTION_SET(SortNarrow, set)(keys, rows, length, workers);
}

void SortIntegers(int64_t* keys, int64_t rows, int64_t length,
                  InstructionSet set, const Workers& workers) {
  SGRAPH_FOR_INSTRUCTION_SET(SortWide, set)(keys, rows, length, workers);
}

}  // namespace sgraph::kernels
#endif
