#include "cc/kernels/layout/tiles.h"

#include <algorithm>
#include <cstring>

#include "cc/kernels/simd.h"

// Memory is the limit, so AVX-512 would gain nothing for its time to compile.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS ~(HWY_SSE2 | HWY_AVX2)

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cc/kernels/layout/tiles.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sgraph::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// An element may be several of the array's, so only its bytes are aligned.
template <class D>
HWY_INLINE hn::Vec<D> Load(D d, const std::byte* from) {
  const hn::Repartition<uint8_t, D> bytes;
  return hn::BitCast(d,
                     hn::LoadU(bytes, reinterpret_cast<const uint8_t*>(from)));
}

template <class D>
HWY_INLINE void Store(hn::Vec<D> v, D, std::byte* to) {
  const hn::Repartition<uint8_t, D> bytes;
  hn::StoreU(hn::BitCast(bytes, v), bytes, reinterpret_cast<uint8_t*>(to));
}

// With the longer side innermost, or else the one that it writes in order.
template <typename Copy>
HWY_INLINE void ByElements(Tile tile, int64_t bytes, const Copy& copy) {
  const auto [from, to, rows, columns, from_stride, to_stride, _] = tile;
  if (rows >= std::min<int64_t>(columns, 8)) {
    for (int64_t c = 0; c < columns; ++c) {
      for (int64_t r = 0; r < rows; ++r)
        copy(to + c * to_stride + r * bytes,
             from + r * from_stride + c * bytes);
    }
  } else {
    for (int64_t r = 0; r < rows; ++r) {
      for (int64_t c = 0; c < columns; ++c)
        copy(to + c * to_stride + r * bytes,
             from + r * from_stride + c * bytes);
    }
  }
}

template <size_t kBytes>
void OfSize(const Tile& tile) {
  ByElements(tile, kBytes, [](std::byte* to, const std::byte* from) {
    std::memcpy(to, from, kBytes);
  });
}

// For elements of one to two pieces, which overlap.
template <int64_t kPiece>
void InTwoPieces(const Tile& tile) {
  const int64_t last = tile.element_bytes - kPiece;
  ByElements(tile, tile.element_bytes,
             [last](std::byte* to, const std::byte* from) {
               std::memcpy(to, from, kPiece);
               std::memcpy(to + last, from + last, kPiece);
             });
}

// For elements of 32 bytes or more.
void InManyPieces(const Tile& tile) {
  const hn::CappedTag<uint8_t, 32> d;
  const int64_t last = tile.element_bytes - hn::Lanes(d);
  ByElements(tile, tile.element_bytes,
             [d, last](std::byte* to, const std::byte* from) {
               for (int64_t i = 0; i < last; i += hn::Lanes(d))
                 Store(Load(d, from + i), d, to + i);
               Store(Load(d, from + last), d, to + last);
             });
}

// Transposes Lanes(d) rows of 16 bytes. Each 16 bytes of the vectors hold one
// square, which log2(side) rounds of interleaving transpose. Of that side, only
// `rows` are read, or `columns` written.
template <class D>
HWY_INLINE void InRegisters(D d, const std::byte* from, int64_t from_stride,
                            std::byte* to, int64_t to_stride, int rows = 16,
                            int columns = 16) {
  constexpr int kSide = 16 / sizeof(hn::TFromD<D>);
  hn::Vec<D> v[kSide], next[kSide];
#pragma GCC unroll 16
  for (int i = 0; i < kSide; ++i) {
    if constexpr (hn::MaxLanes(D()) == kSide) {
      v[i] = i < rows ? Load(d, from + i * from_stride) : hn::Zero(d);
    } else {
      const hn::Half<D> half;
      v[i] = hn::Combine(d, Load(half, from + (i + kSide) * from_stride),
                         Load(half, from + i * from_stride));
    }
  }
#pragma GCC unroll 4
  for (int round = 1; round < kSide; round *= 2) {
#pragma GCC unroll 8
    for (int i = 0; i < kSide / 2; ++i) {
      next[2 * i] = hn::InterleaveLower(d, v[i], v[i + kSide / 2]);
      next[2 * i + 1] = hn::InterleaveUpper(d, v[i], v[i + kSide / 2]);
    }
#pragma GCC unroll 16
    for (int i = 0; i < kSide; ++i) v[i] = next[i];
  }
#pragma GCC unroll 16
  for (int i = 0; i < kSide; ++i) {
    if (i < columns) Store(v[i], d, to + i * to_stride);
  }
}

// The last block of each side overlaps the one before it.
template <class D>
void ByBlocks(D d, Tile tile) {
  constexpr int64_t kBytes = sizeof(hn::TFromD<D>);
  constexpr int64_t kHeight = hn::MaxLanes(D()), kWidth = 16 / kBytes;
  for (int64_t row = 0; row < tile.rows; row += kHeight) {
    const int64_t r = std::min(row, tile.rows - kHeight);
    for (int64_t column = 0; column < tile.columns; column += kWidth) {
      const int64_t c = std::min(column, tile.columns - kWidth);
      InRegisters(d, tile.from + r * tile.from_stride + c * kBytes,
                  tile.from_stride, tile.to + c * tile.to_stride + r * kBytes,
                  tile.to_stride);
    }
  }
}

// From dense rows of under 16 bytes. A load runs on into the rows after its
// own, so the last ones go by elements.
template <class D>
void FromShortRows(D d, Tile tile) {
  constexpr int64_t kBytes = sizeof(hn::TFromD<D>), kHeight = hn::MaxLanes(D());
  for (; tile.rows >= kHeight + 16; tile.rows -= kHeight) {
    InRegisters(d, tile.from, tile.from_stride, tile.to, tile.to_stride, 16,
                tile.columns);
    tile.from += kHeight * tile.from_stride;
    tile.to += kHeight * kBytes;
  }
  OfSize<kBytes>(tile);
}

// To such rows. The next store mends what one writes beyond its row.
template <typename T>
void ToShortRows(Tile tile) {
  constexpr int64_t kSide = 16 / sizeof(T);
  for (; tile.columns >= kSide + 16; tile.columns -= kSide) {
    InRegisters(hn::Full128<T>(), tile.from, tile.from_stride, tile.to,
                tile.to_stride, tile.rows);
    tile.from += 16;
    tile.to += kSide * tile.to_stride;
  }
  OfSize<sizeof(T)>(tile);
}

// From dense rows of kWays elements, as an image's channels are.
template <int kWays, class D, typename T = hn::TFromD<D>>
void Deinterleave(D d, Tile tile) {
  const int64_t lanes = hn::Lanes(d);
  for (int64_t row = 0; row < tile.rows; row += lanes) {
    const int64_t r = std::min(row, tile.rows - lanes);
    const T* from = reinterpret_cast<const T*>(tile.from) + r * kWays;
    hn::Vec<D> v[4];
    if (kWays == 2) hn::LoadInterleaved2(d, from, v[0], v[1]);
    if (kWays == 3) hn::LoadInterleaved3(d, from, v[0], v[1], v[2]);
    if (kWays == 4) hn::LoadInterleaved4(d, from, v[0], v[1], v[2], v[3]);
#pragma GCC unroll 4
    for (int i = 0; i < kWays; ++i)
      Store(v[i], d, tile.to + i * tile.to_stride + r * sizeof(T));
  }
}

// To dense rows of kWays elements.
template <int kWays, class D, typename T = hn::TFromD<D>>
void Interleave(D d, Tile tile) {
  const int64_t lanes = hn::Lanes(d);
  for (int64_t column = 0; column < tile.columns; column += lanes) {
    const int64_t c = std::min(column, tile.columns - lanes);
    const auto v = [&](int i) {
      return Load(d, tile.from + i * tile.from_stride + c * sizeof(T));
    };
    T* to = reinterpret_cast<T*>(tile.to) + c * kWays;
    if (kWays == 2) hn::StoreInterleaved2(v(0), v(1), d, to);
    if (kWays == 3) hn::StoreInterleaved3(v(0), v(1), v(2), d, to);
    if (kWays == 4) hn::StoreInterleaved4(v(0), v(1), v(2), v(3), d, to);
  }
}

template <typename T>
void InVectors(const Tile& tile) {
  const hn::CappedTag<T, 32 / sizeof(T)> d;
  constexpr int64_t kBytes = sizeof(T), kSide = 16 / kBytes;
  const int64_t lanes = hn::Lanes(d), rows = tile.rows, columns = tile.columns;
  if (columns >= kSide && rows >= lanes) return ByBlocks(d, tile);
  const bool is_aligned = (reinterpret_cast<uintptr_t>(tile.from) |
                           reinterpret_cast<uintptr_t>(tile.to)) %
                              kBytes ==
                          0;
  if (is_aligned && rows >= lanes && tile.from_stride == columns * kBytes) {
    if constexpr (kSide > 2) {
      if (columns == 2) return Deinterleave<2>(d, tile);
      if (columns == 3) return Deinterleave<3>(d, tile);
    }
    if constexpr (kSide > 4) {
      if (columns == 4) return Deinterleave<4>(d, tile);
    }
  }
  if (is_aligned && columns >= lanes && tile.to_stride == rows * kBytes) {
    if (rows == 2) return Interleave<2>(d, tile);
    if (rows == 3) return Interleave<3>(d, tile);
    if (rows == 4) return Interleave<4>(d, tile);
  }
  if (columns >= kSide && rows >= kSide)
    return ByBlocks(hn::Full128<T>(), tile);
  if constexpr (kSide > 4) {
    if (columns < kSide && tile.from_stride == columns * kBytes)
      return FromShortRows(d, tile);
    if (rows < kSide && tile.to_stride == rows * kBytes)
      return ToShortRows<T>(tile);
  }
  OfSize<kBytes>(tile);
}

template <typename T>
void AddRows(const std::byte* first, int first_sign, const std::byte* second,
             int second_sign, int64_t count, std::byte* sums) {
  const auto add = [&](auto d, int64_t i) {
    const auto term = [&](const std::byte* row, int sign) {
      return hn::Xor(Load(d, row + i * sizeof(T)),
                     hn::Set(d, sign < 0 ? -T{0} : T{0}));
    };
    Store(hn::Add(term(first, first_sign), term(second, second_sign)), d,
          sums + i * sizeof(T));
  };
  const hn::ScalableTag<T> d;
  const int64_t lanes = hn::Lanes(d);
  int64_t i = 0;
  for (; i + lanes <= count; i += lanes) add(d, i);
  for (; i < count; ++i) add(hn::CappedTag<T, 1>(), i);
}

RowAdder ChooseAdder(int64_t bytes) {
  return bytes == sizeof(float) ? AddRows<float> : AddRows<double>;
}

TileTransposer Choose(int64_t bytes) {
  if (bytes == 1) return InVectors<uint8_t>;
  if (bytes == 2) return InVectors<uint16_t>;
  if (bytes == 4) return InVectors<uint32_t>;
  if (bytes == 8) return InVectors<uint64_t>;
  if (bytes == 16) return OfSize<16>;
  if (bytes < 4) return InTwoPieces<2>;
  if (bytes < 8) return InTwoPieces<4>;
  if (bytes < 16) return InTwoPieces<8>;
  return bytes < 32 ? InTwoPieces<16> : InManyPieces;
}

}  // namespace
}  // namespace sgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sgraph::kernels {

TileTransposer TileTransposerFor(int64_t element_bytes, InstructionSet set) {
  return SGRAPH_FOR_INSTRUCTION_SET(Choose, set)(element_bytes);
}

RowAdder RowAdderFor(int64_t element_bytes, InstructionSet set) {
  return SGRAPH_FOR_INSTRUCTION_SET(ChooseAdder, set)(element_bytes);
}

}  // namespace sgraph::kernels
#endif
