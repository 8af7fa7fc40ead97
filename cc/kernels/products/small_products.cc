#include "cc/kernels/products/small_products.h"

#include <algorithm>

#include "cc/kernels/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cc/kernels/products/small_products.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sgraph::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class D>
HWY_INLINE hn::Vec<D> LoadLanes(D d, const std::byte* from,
                                const int64_t* offsets) {
  if constexpr (hn::MaxLanes(D()) == 1) {
    return hn::LoadU(d,
                     reinterpret_cast<const hn::TFromD<D>*>(from + *offsets));
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, LoadLanes(half, from, offsets + hn::MaxLanes(half)),
                       LoadLanes(half, from, offsets));
  }
}

// One vector's worth of the columns, from `first`, of each matrix. Its stores
// may run on into later elements of the result, up to `room` bytes into it.
// kRows is their number if that is known, or else 0.
template <int kDepth, int kRows, class D>
void MultiplyColumns(D d, const Product& given, int64_t first, int64_t room) {
  using T = hn::TFromD<D>;
  constexpr int64_t kLanes = hn::MaxLanes(D()), kBytes = kLanes * sizeof(T);
  const Product p = given;  // Which no store can change.
  const int64_t count = std::min(kLanes, p.columns.size - first);
  int64_t offsets[kLanes];
  for (int64_t j = 0; j < kLanes; ++j)
    offsets[j] = std::min(j, count - 1) * p.columns.right;
  // The offsets up to which whole vectors may be read and written.
  const int64_t readable =
      p.columns.right == sizeof(T)
          ? p.right.end - p.right.data - (kDepth - 1) * p.depth.right - kBytes
          : -1;
  const int64_t writable = count == kLanes ? INT64_MAX : room - kBytes;

  for (int64_t index = 0; index < p.batch.size; ++index) {
    const int64_t start = index * p.batch.right + first * p.columns.right;
    hn::Vec<D> right[kDepth];
#pragma GCC unroll 8
    for (int k = 0; k < kDepth; ++k) {
      const std::byte* row = p.right.data + start + k * p.depth.right;
      right[k] = start <= readable
                     ? hn::LoadU(d, reinterpret_cast<const T*>(row))
                     : LoadLanes(d, row, offsets);
    }
    const std::byte* left = p.left.data + index * p.batch.left;
    int64_t place = index * p.batch.result + first * sizeof(T);
    const int64_t rows = kRows ? kRows : p.rows.size;
    for (int64_t i = 0; i < rows; ++i) {
      auto sum = hn::Zero(d);
#pragma GCC unroll 8
      for (int k = 0; k < kDepth; ++k) {
        const T scale = *reinterpret_cast<const T*>(left + k * p.depth.left);
        sum = hn::MulAdd(hn::Set(d, scale), right[k], sum);
      }
      T* to = reinterpret_cast<T*>(p.result + place);
      if (place <= writable) {
        hn::StoreU(sum, d, to);
      } else {
        hn::StoreN(sum, d, to, count);
      }
      left += p.rows.left;
      place += p.rows.result;
    }
  }
}

template <int kDepth, class D>
void MultiplyAtDepth(D d, const Product& p) {
  if constexpr (kDepth > 1) {
    if (p.depth.size < kDepth) return MultiplyAtDepth<kDepth - 1>(d, p);
  }
  const int64_t row = p.columns.size * p.element_size;
  const bool is_dense =
      p.rows.result == row &&
      (p.batch.size == 1 || p.batch.result == p.rows.size * row);
  const int64_t room = is_dense ? p.batch.size * p.rows.size * row : 0;
  // The last columns come first, since their stores overlap the next row.
  constexpr int64_t kLanes = hn::MaxLanes(D());
  for (int64_t first = (p.columns.size - 1) / kLanes * kLanes; first >= 0;
       first -= kLanes) {
    constexpr int kSquare = kDepth <= 4 && kLanes <= 4 ? kDepth : 0;
    if (p.rows.size == kSquare) {
      MultiplyColumns<kDepth, kSquare>(d, p, first, room);
    } else {
      MultiplyColumns<kDepth, 0>(d, p, first, room);
    }
  }
}

template <typename T>
void MultiplyAs(const Product& p) {
  if (p.columns.size <= 4)
    return MultiplyAtDepth<kSmallSide>(hn::CappedTag<T, 4>(), p);
  MultiplyAtDepth<kSmallSide>(hn::CappedTag<T, 32 / sizeof(T)>(), p);
}

}  // namespace

void MultiplySmallIn(const Product& p) {
  p.dtype == DType::kF64 ? MultiplyAs<double>(p) : MultiplyAs<float>(p);
}

}  // namespace sgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sgraph::kernels {

bool IsSmall(const Product& p) {
  return (p.dtype == DType::kF32 || p.dtype == DType::kF64) &&
         p.left.dtype == p.dtype && p.right.dtype == p.dtype &&
         std::max(p.depth.size, p.columns.size) <= kSmallSide;
}

void MultiplySmall(const Product& product, InstructionSet set) {
  SGRAPH_FOR_INSTRUCTION_SET(MultiplySmallIn, set)(product);
}

}  // namespace sgraph::kernels
#endif
