#include "cc/kernels/products/packing.h"

#include <algorithm>

#include "cc/kernels/products/microkernels.h"
#include "cc/kernels/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cc/kernels/products/packing.cc"
#include "hwy/foreach_target.h"
// After foreach_target.h, which includes this file again for each target.
#include "cc/kernels/products/widening-inl.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sgraph::kernels::HWY_NAMESPACE {
namespace {

constexpr int64_t kPanelRowBytes = kPanelVectors * HWY_MAX_BYTES;
// Adjacent lines are read this many terms at a time, which the first-level
// cache holds whatever their stride.
constexpr int64_t kBand = 8;

template <class D>
HWY_INLINE void StoreBytes(hn::Vec<D> vector, D d, std::byte* to) {
  hn::Store(vector, d, reinterpret_cast<hn::TFromD<D>*>(to));
}

// Up to a vector of the `count` elements that are `stride` apart.
template <typename Stored, class D>
HWY_INLINE hn::Vec<D> LoadSome(D d, const std::byte* from, int64_t stride,
                               int64_t count) {
  constexpr int64_t kLanes = hn::MaxLanes(D());
  if (stride == sizeof(Stored) && count >= kLanes)
    return LoadWidened<Stored>(d, from);
  return GatherWidened<Stored>(d, from, stride, std::min(count, kLanes));
}

// Each 128-bit block comes from the offset that goes with its first lane.
template <typename Stored, class D>
HWY_INLINE hn::Vec<D> LoadBlocks(D d, const std::byte* from,
                                 const int64_t* offsets) {
  if constexpr (D().MaxBytes() == 16) {
    return LoadWidened<Stored>(d, from + *offsets);
  } else {
    const hn::Half<D> half;
    return hn::Combine(
        d, LoadBlocks<Stored>(half, from, offsets + hn::MaxLanes(half)),
        LoadBlocks<Stored>(half, from, offsets));
  }
}

// Transposes a vector's worth of lines, for as many terms as fill 128 bits.
template <typename Stored, class D>
HWY_INLINE void TransposeBlocks(D d, const std::byte* from,
                                const int64_t* offsets, std::byte* to) {
  const auto a = LoadBlocks<Stored>(d, from, offsets);
  const auto b = LoadBlocks<Stored>(d, from, offsets + 1);
  const auto low = hn::InterleaveLower(d, a, b);
  const auto high = hn::InterleaveUpper(d, a, b);
  if constexpr (sizeof(hn::TFromD<D>) == 8) {
    StoreBytes(low, d, to);
    StoreBytes(high, d, to + kPanelRowBytes);
  } else {
    const hn::Repartition<double, D> pairs;
    const auto c = LoadBlocks<Stored>(d, from, offsets + 2);
    const auto e = LoadBlocks<Stored>(d, from, offsets + 3);
    const auto ab0 = hn::BitCast(pairs, low), ab1 = hn::BitCast(pairs, high);
    const auto ce0 = hn::BitCast(pairs, hn::InterleaveLower(d, c, e));
    const auto ce1 = hn::BitCast(pairs, hn::InterleaveUpper(d, c, e));
    StoreBytes(hn::InterleaveLower(pairs, ab0, ce0), pairs, to);
    StoreBytes(hn::InterleaveUpper(pairs, ab0, ce0), pairs,
               to + kPanelRowBytes);
    to += 2 * kPanelRowBytes;
    StoreBytes(hn::InterleaveLower(pairs, ab1, ce1), pairs, to);
    StoreBytes(hn::InterleaveUpper(pairs, ab1, ce1), pairs,
               to + kPanelRowBytes);
  }
}

HWY_INLINE int64_t PanelOffset(uint64_t vector, int64_t stride) {
  return vector / kPanelVectors * stride +
         vector % kPanelVectors * HWY_MAX_BYTES;
}

// For contiguous lines of at least 128 bits, once widened.
template <typename Stored>
void TransposeToPanels(const Lines lines, std::byte* to, int64_t stride) {
  const hn::ScalableTag<Widened<Stored>> d;
  constexpr int64_t kLanes = hn::MaxLanes(d);
  constexpr int64_t kTerms = 16 / sizeof(Widened<Stored>);
  for (int64_t line = 0; line < lines.count; line += kLanes) {
    int64_t offsets[kLanes];
    for (int64_t i = 0; i < kLanes; ++i)
      offsets[i] = std::min(i, lines.count - line - 1) * lines.line_stride;
    const std::byte* from = lines.data + line * lines.line_stride;
    std::byte* panel = to + PanelOffset(line / kLanes, stride);
    for (int64_t start = 0; start < lines.depth; start += kTerms) {
      const int64_t k = std::min(start, lines.depth - kTerms);
      TransposeBlocks<Stored>(d, from + k * sizeof(Stored), offsets,
                              panel + k * kPanelRowBytes);
    }
  }
}

template <typename Stored>
void PackPanels(const Lines& source, std::byte* to, int64_t stride) {
  const Lines lines = source;  // Which no store can change.
  const hn::ScalableTag<Widened<Stored>> d;
  constexpr int64_t kLanes = hn::MaxLanes(d), kWidth = kLanes * kPanelVectors;
  const bool is_adjacent = lines.line_stride == sizeof(Stored);
  if (!is_adjacent && lines.depth_stride == sizeof(Stored) && lines.depth >= 4)
    return TransposeToPanels<Stored>(lines, to, stride);
  for (int64_t start = 0; start < lines.depth; start += kBand) {
    const int64_t terms = std::min(kBand, lines.depth - start);
    const std::byte* band = lines.data + start * lines.depth_stride;
    std::byte* rows = to + start * kPanelRowBytes;
    int64_t line = 0;
    for (; is_adjacent && line + kWidth <= lines.count; line += kWidth) {
      const std::byte* from = band + line * sizeof(Stored);
      std::byte* row = rows + line / kWidth * stride;
      for (int64_t k = 0; k < terms; ++k) {
#pragma GCC unroll 4
        for (int j = 0; j < kPanelVectors; ++j) {
          const std::byte* vector = from + j * kLanes * sizeof(Stored);
          if (j * kLanes * sizeof(Stored) % 64 == 0)
            __builtin_prefetch(vector + kBand * lines.depth_stride);
          StoreBytes(LoadWidened<Stored>(d, vector), d,
                     row + j * HWY_MAX_BYTES);
        }
        from += lines.depth_stride;
        row += kPanelRowBytes;
      }
    }
    for (; line < lines.count; line += kLanes) {
      const std::byte* from = band + line * lines.line_stride;
      std::byte* row = rows + PanelOffset(line / kLanes, stride);
      for (int64_t k = 0; k < terms; ++k) {
        StoreBytes(LoadSome<Stored>(d, from + k * lines.depth_stride,
                                    lines.line_stride, lines.count - line),
                   d, row + k * kPanelRowBytes);
      }
    }
  }
}

template <typename Stored>
void PackStrips(const Lines& source, std::byte* to, int64_t stride) {
  using T = Widened<Stored>;
  const Lines lines = source;
  const hn::CappedTag<T, kPackedStripRows> d;
  constexpr int64_t kLanes = hn::MaxLanes(d);
  for (int64_t start = 0; start < lines.depth; start += kBand) {
    const int64_t stop = std::min(start + kBand, lines.depth);
    for (int64_t first = 0; first < lines.count; first += kStripRows) {
      for (int64_t i = 0; i < kStripRows && first + i < lines.count;
           i += kLanes) {
        const std::byte* from = lines.data + (first + i) * sizeof(Stored);
        std::byte* strip = to + first / kStripRows * stride + i * sizeof(T);
        for (int64_t k = start; k < stop; ++k) {
          __builtin_prefetch(from + (k + 2 * kBand) * lines.depth_stride);
          StoreBytes(LoadSome<Stored>(d, from + k * lines.depth_stride,
                                      sizeof(Stored), lines.count - first - i),
                     d, strip + k * kPackedStripRows * sizeof(T));
        }
      }
    }
  }
}

template <typename Stored>
void PackRows(const Lines& source, std::byte* to, int64_t stride) {
  using T = Widened<Stored>;
  const Lines lines = source;
  const hn::ScalableTag<T> d;
  for (int64_t line = 0; line < lines.count; ++line) {
    const std::byte* from = lines.data + line * lines.line_stride;
    for (int64_t k = 0; k < lines.depth; k += hn::MaxLanes(d)) {
      StoreBytes(LoadSome<Stored>(d, from + k * lines.depth_stride,
                                  lines.depth_stride, lines.depth - k),
                 d, to + line * stride + k * sizeof(T));
    }
  }
}

template <typename S>
struct Table {
  static constexpr Packers kValue = {PackPanels<S>, PackStrips<S>, PackRows<S>};
};

}  // namespace

const Packers* PackersFor(DType stored) { return TableFor<Table>(stored); }

}  // namespace sgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sgraph::kernels {

const Packers* FindPackers(DType stored, InstructionSet set) {
  return SGRAPH_FOR_INSTRUCTION_SET(PackersFor, set)(stored);
}

}  // namespace sgraph::kernels
#endif
