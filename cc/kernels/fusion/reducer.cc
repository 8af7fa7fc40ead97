#include "cc/kernels/fusion/reducer.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "cc/kernels/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cc/kernels/fusion/reducer.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sgraph::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using enum Reduction;

template <Reduction kReduction, typename T>
constexpr T Identity() {
  using Limits = std::numeric_limits<T>;
  if (kReduction == kMaximum)
    return Limits::has_infinity ? -Limits::infinity() : Limits::min();
  if (kReduction == kMinimum)
    return Limits::has_infinity ? Limits::infinity() : Limits::max();
  return kReduction == kProduct;
}

template <Reduction kReduction, class V>
HWY_INLINE V Combine(V a, V b) {
  if constexpr (kReduction == kSum) return hn::Add(a, b);
  if constexpr (kReduction == kProduct) return hn::Mul(a, b);
  const V chosen = kReduction == kMaximum ? hn::Max(a, b) : hn::Min(a, b);
  if constexpr (hwy::IsFloat<hn::TFromV<V>>())
    return hn::IfThenElse(hn::IsEitherNaN(a, b), hn::NaN(hn::DFromV<V>()),
                          chosen);
  return chosen;
}

// The terms of a reduction: an array's elements, or the products of two
// arrays'.
template <Reduction kReduction, bool kHasFactors, class D>
struct Terms {
  const hn::TFromD<D>*values, *factors;

  HWY_INLINE hn::Vec<D> At(int64_t i) const {
    if constexpr (kHasFactors)
      return hn::Mul(hn::LoadU(D(), values + i), hn::LoadU(D(), factors + i));
    return hn::LoadU(D(), values + i);
  }
  HWY_INLINE hn::Vec<D> Onto(hn::Vec<D> total, int64_t i) const {
    if constexpr (kHasFactors)
      return hn::MulAdd(hn::LoadU(D(), values + i), hn::LoadU(D(), factors + i),
                        total);
    return Combine<kReduction>(total, At(i));
  }
};

// Combines `total` with the terms from `i` to `end`, which are whole vectors.
// No lane takes more than 64 in sequence before a total of its own does, which
// bounds the rounding error.
template <Reduction kReduction, bool kHasFactors, class D>
HWY_INLINE hn::Vec<D> ReduceVectors(Terms<kReduction, kHasFactors, D> terms,
                                    hn::Vec<D> total, int64_t i, int64_t end) {
  constexpr int64_t kLanes = hn::MaxLanes(D()), kStep = 4 * kLanes;
  while (i + 2 * kStep <= end) {
    auto a = terms.At(i), b = terms.At(i + kLanes),
         c = terms.At(i + 2 * kLanes), e = terms.At(i + 3 * kLanes);
    const int64_t stop = std::min(end, i + 64 * kStep);
    for (i += kStep; i + kStep <= stop; i += kStep) {
      a = terms.Onto(a, i);
      b = terms.Onto(b, i + kLanes);
      c = terms.Onto(c, i + 2 * kLanes);
      e = terms.Onto(e, i + 3 * kLanes);
    }
    total = Combine<kReduction>(total,
                                Combine<kReduction>(Combine<kReduction>(a, b),
                                                    Combine<kReduction>(c, e)));
  }
  for (; i < end; i += kLanes) total = terms.Onto(total, i);
  return total;
}

// Lane i of the result is the reduction of row i, of kRows. The rows share the
// work of combining lanes, which would be most of the time for short ones.
template <Reduction kReduction, size_t kRows, class D>
HWY_INLINE hn::Vec<D> Interleaved(D d, const hn::Vec<D>* rows) {
  if constexpr (kRows == 1) {
    return rows[0];
  } else {
    const auto low = Interleaved<kReduction, kRows / 2>(d, rows);
    const auto high = Interleaved<kReduction, kRows / 2>(d, rows + kRows / 2);
    return Combine<kReduction>(hn::ConcatEven(d, high, low),
                               hn::ConcatOdd(d, high, low));
  }
}

template <Reduction kReduction, typename T, bool kHasFactors = false>
void ReduceRows(const void* matrix, const void* factors, int64_t rows,
                int64_t columns, void* totals) {
  const hn::ScalableTag<T> d;
  constexpr int64_t kLanes = hn::MaxLanes(d);
  const Terms<kReduction, kHasFactors, hn::ScalableTag<T>> terms = {
      static_cast<const T*>(matrix), static_cast<const T*>(factors)};
  const auto identity = hn::Set(d, Identity<kReduction, T>());
  // A row's last vector may be short.
  const int64_t last = (columns - 1) / kLanes * kLanes;
  const auto is_within = hn::FirstN(d, columns - last);
  hn::Vec<decltype(d)> partial[kLanes];
  for (int64_t row = 0; row < rows; row += kLanes) {
    const int64_t count = std::min(rows - row, kLanes);
    for (int64_t i = 0, at = row * columns; i < count; ++i, at += columns) {
      if (last == 0) {
        partial[i] = hn::IfThenElse(is_within, terms.At(at), identity);
        continue;
      }
      const auto most =
          ReduceVectors(terms, terms.At(at), at + kLanes, at + last);
      partial[i] = hn::IfThenElse(is_within, terms.Onto(most, at + last), most);
    }
    for (int64_t i = count; i < kLanes; ++i) partial[i] = identity;
    hn::StoreU(Interleaved<kReduction, kLanes>(d, partial), d,
               static_cast<T*>(totals) + row);
  }
}

template <Reduction kReduction, typename T>
void Accumulate(void* totals, const void* terms, int64_t count) {
  const hn::ScalableTag<T> d;
  constexpr int64_t kLanes = hn::MaxLanes(d);
  T* total = static_cast<T*>(totals);
  const T* term = static_cast<const T*>(terms);
  HWY_UNROLL(4)
  for (; count >= kLanes; count -= kLanes, total += kLanes, term += kLanes)
    hn::StoreU(Combine<kReduction>(hn::LoadU(d, total), hn::LoadU(d, term)), d,
               total);
  // Masked stores are slow on AMD's processors.
  const hn::CappedTag<T, 1> one;
  for (int64_t i = 0; i < count; ++i)
    hn::StoreU(Combine<kReduction>(hn::LoadU(one, total + i),
                                   hn::LoadU(one, term + i)),
               one, total + i);
}

template <class V>
HWY_INLINE auto IsNaN(V x) {
  return hn::Not(hn::Eq(x, x));
}

template <typename T>
void FindInRows(const void* matrix, int64_t rows, int64_t columns,
                const void* maxima, int64_t offset, int64_t* indices) {
  const hn::ScalableTag<T> d;
  const T* row = static_cast<const T*>(matrix);
  const auto matches = [&](const T* at, int64_t r) HWY_ATTR {
    const auto x = hn::LoadU(d, at);
    const auto greatest = hn::Set(d, static_cast<const T*>(maxima)[r]);
    return hn::BitsFromMask(d, hn::Or(hn::Eq(x, greatest), IsNaN(x)));
  };
  if (columns <= int64_t{hn::MaxLanes(d)}) {
    for (int64_t r = 0; r < rows; ++r, row += columns)
      indices[r] = offset + std::countr_zero(matches(row, r));
    return;
  }
  for (int64_t r = 0; r < rows; ++r, row += columns) {
    // One test for 64 elements, since its outcome is hard to predict.
    uint64_t found = 0;
    int64_t start = -64;
    while (found == 0 && (start += 64) < columns) {
      for (int64_t i = 0; i < std::min<int64_t>(64, columns - start);
           i += hn::Lanes(d))
        found |= matches(row + start + i, r) << i;
    }
    indices[r] =
        offset +
        (found ? start + hwy::Num0BitsBelowLS1Bit_Nonzero64(found) : 0);
  }
}

template <typename T>
void AccumulateRounds(void* maxima, void* rounds, const void* terms,
                      int64_t count, int round) {
  const hn::ScalableTag<T> d;
  const hn::RebindToSigned<decltype(d)> di;
  T* greatest = static_cast<T*>(maxima);
  auto* when = static_cast<hwy::MakeSigned<T>*>(rounds);
  const int64_t lanes = hn::Lanes(d);
  for (int64_t i = 0; i < count; i += lanes) {
    const auto old = hn::LoadU(d, greatest + i);
    const auto x = hn::LoadU(d, static_cast<const T*>(terms) + i);
    auto wins = hn::AndNot(hn::Le(x, old), hn::Eq(old, old));
    if (count - i < lanes) wins = hn::And(wins, hn::FirstN(d, count - i));
    hn::StoreU(hn::IfThenElse(wins, x, old), d, greatest + i);
    hn::StoreU(hn::IfThenElse(hn::RebindMask(di, wins), hn::Set(di, round),
                              hn::LoadU(di, when + i)),
               di, when + i);
  }
}

template <typename T>
void AccumulateIndexed(void* maxima, int64_t* indices, const void* terms,
                       const int64_t* term_indices, int64_t count) {
  T* greatest = static_cast<T*>(maxima);
  for (int64_t i = 0; i < count; ++i) {
    const T old = greatest[i], x = static_cast<const T*>(terms)[i];
    const bool is_tie = (x == old) | ((x != x) & (old != old));
    const bool wins =
        is_tie ? term_indices[i] < indices[i] : (x > old) | (x != x);
    greatest[i] = wins ? x : old;
    indices[i] = wins ? term_indices[i] : indices[i];
  }
}

template <Reduction kReduction, typename T>
Reducer Plain() {
  return {sizeof(T), ReduceRows<kReduction, T>, Accumulate<kReduction, T>};
}

template <typename T>
Reducer ReducerOf(Reduction reduction) {
  if (reduction == kSum) return Plain<kSum, T>();
  if (reduction == kProduct) return Plain<kProduct, T>();
  if (reduction == kMaximum) return Plain<kMaximum, T>();
  if (reduction == kMinimum) return Plain<kMinimum, T>();
  if constexpr (hwy::IsFloat<T>()) {
    if (reduction == kSumOfProducts)
      return {sizeof(T), ReduceRows<kSum, T, true>, Accumulate<kSum, T>};
  }
  if (reduction != kArgMaximum) return {};
  return {sizeof(T),     ReduceRows<kMaximum, T>, Accumulate<kMaximum, T>,
          FindInRows<T>, AccumulateRounds<T>,     AccumulateIndexed<T>};
}

Reducer ReducerFor(Reduction reduction, DType dtype) {
  if (dtype == DType::kF32) return ReducerOf<float>(reduction);
  if (dtype == DType::kF64) return ReducerOf<double>(reduction);
  if (dtype == DType::kI32) return ReducerOf<int32_t>(reduction);
  if (dtype == DType::kI64) return ReducerOf<int64_t>(reduction);
  return {};
}

}  // namespace
}  // namespace sgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sgraph::kernels {

Reducer FindReducer(Reduction reduction, DType dtype, InstructionSet set) {
  return SGRAPH_FOR_INSTRUCTION_SET(ReducerFor, set)(reduction, dtype);
}

}  // namespace sgraph::kernels
#endif
