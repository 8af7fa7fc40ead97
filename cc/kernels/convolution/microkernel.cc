#include "cc/kernels/convolution/microkernel.h"

#include <algorithm>

#include "cc/kernels/simd.h"
#include "cc/kernels/workers.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cc/kernels/convolution/microkernel.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sgraph::kernels::convolution::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int kMostVectors = HWY_MAX_BYTES == 64 ? 4 : 2;
constexpr int kFewRows = 3;
// A block of the panel stays in the L1 cache while all rows pass.
constexpr int64_t kBlockBytes = 20 << 10;

template <typename T>
constexpr int64_t kLanes = hn::MaxLanes(hn::ScalableTag<T>());

// Stores the sums that are not whole rows of whole vectors.
template <typename T>
HWY_NOINLINE void StorePart(const IndirectProduct<T>& p, int64_t first,
                            int64_t end, const T* sums) {
  constexpr hn::ScalableTag<T> d;
  for (int64_t i = first; i < end; ++i, sums += p.width) {
    T* row = p.result + (p.result_rows ? p.result_rows[i] : i * p.width);
    for (int64_t j = 0; j < p.lanes; j += kLanes<T>) {
      auto sum = hn::Load(d, sums + j);
      if (p.accumulates) sum += hn::LoadN(d, row + j, p.lanes - j);
      hn::StoreN(sum, d, row + j, p.lanes - j);
    }
  }
}

// Takes the rows from `first` to `end`, with kRows by kVectors registers.
template <int kRows, int kVectors, bool kBroadcasts, typename T>
HWY_NOINLINE void MultiplyRows(const IndirectProduct<T>& p, int64_t first,
                               int64_t end) {
  constexpr hn::ScalableTag<T> d;
  constexpr int64_t kWidth = kVectors * kLanes<T>;
  for (; first < end; first += kRows) {
    const T* rows[kRows];
    hn::Vec<decltype(d)> sums[kRows][kVectors];
#pragma GCC unroll 16
    for (int i = 0; i < kRows; ++i) {
      rows[i] = p.input + p.rows[std::min(first + i, end - 1)];
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) sums[i][v] = hn::Zero(d);
    }
    const T* panel = p.panel;
#pragma GCC unroll 2
    for (const int64_t term : p.terms) {
      hn::Vec<decltype(d)> right[kVectors];
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v)
        right[v] = hn::Load(d, panel + v * kLanes<T>);
      panel += kWidth;
#pragma GCC unroll 16
      for (int i = 0; i < kRows; ++i) {
#pragma GCC unroll 4
        for (int v = 0; v < kVectors; ++v) {
          const auto left = kBroadcasts
                                ? hn::Set(d, rows[i][term])
                                : hn::LoadU(d, rows[i] + term + v * kLanes<T>);
          sums[i][v] = hn::MulAdd(left, right[v], sums[i][v]);
        }
      }
    }
    if (HWY_UNLIKELY(p.lanes < kWidth || first + kRows > end)) {
      HWY_ALIGN T part[kRows * kWidth];
#pragma GCC unroll 32
      for (int i = 0; i < kRows * kVectors; ++i)
        hn::Store(sums[i / kVectors][i % kVectors], d, part + i * kLanes<T>);
      StorePart(p, first, std::min(first + kRows, end), part);
      continue;
    }
    T* const result = p.result;
    const int64_t* const offsets = p.result_rows;
    const bool accumulates = p.accumulates;
#pragma GCC unroll 16
    for (int i = 0; i < kRows; ++i) {
      T* row = result + (offsets ? offsets[first + i] : (first + i) * kWidth);
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v, row += kLanes<T>) {
        if (accumulates) sums[i][v] += hn::LoadU(d, row);
        hn::StoreU(sums[i][v], d, row);
      }
    }
  }
}

template <int kVectors, bool kBroadcasts, typename T>
void MultiplyBlock(const IndirectProduct<T>& p) {
  // Each row needs a pointer too, and there are registers for nine.
  constexpr int kRows = kVectors == kMostVectors ? 6 : 9;
  const int64_t count = p.rows.size(), rest = count % kRows;
  const int64_t split = rest > kFewRows ? count : count - rest;
  MultiplyRows<kRows, kVectors, kBroadcasts>(p, 0, split);
  if (split < count)
    MultiplyRows<kFewRows, kVectors, kBroadcasts>(p, split, count);
}

template <typename T>
void Multiply(const IndirectProduct<T>& whole) {
  const int64_t terms = whole.terms.size(), vectors = whole.width / kLanes<T>;
  const int64_t most =
      std::min<int64_t>(kBlockBytes / sizeof(T) / whole.width, 256);
  const int64_t block =
      terms <= most ? terms : CeilDiv(terms, CeilDiv(terms, most));
  IndirectProduct<T> p = whole;
  int64_t first = 0;
  do {
    p.terms = whole.terms.subspan(first, std::min(block, terms - first));
    p.panel = whole.panel + first * p.width;
    if (!p.broadcasts) {
      vectors == 1 ? MultiplyBlock<1, false>(p) : MultiplyBlock<2, false>(p);
    } else if (vectors == kMostVectors) {
      MultiplyBlock<kMostVectors, true>(p);
    } else {
      vectors == 1 ? MultiplyBlock<1, true>(p) : MultiplyBlock<2, true>(p);
    }
    p.accumulates = true;
  } while ((first += block) < terms);
}

}  // namespace

Microkernel<float> ForFloats() {
  return {Multiply<float>, kLanes<float>, kMostVectors};
}

Microkernel<double> ForDoubles() {
  return {Multiply<double>, kLanes<double>, kMostVectors};
}

}  // namespace sgraph::kernels::convolution::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sgraph::kernels::convolution {

template <>
Microkernel<float> MicrokernelFor(InstructionSet set) {
  return SGRAPH_FOR_INSTRUCTION_SET(ForFloats, set)();
}

template <>
Microkernel<double> MicrokernelFor(InstructionSet set) {
  return SGRAPH_FOR_INSTRUCTION_SET(ForDoubles, set)();
}

}  // namespace sgraph::kernels::convolution
#endif
