#include "cc/kernels/lapack/substitution.h"

#include <algorithm>

#include "cc/kernels/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cc/kernels/lapack/substitution.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sgraph::kernels::lapack::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Finds kRows rows of a strip of x, from `top`, in registers. `found` has the
// strip's earlier rows close together. Only a strip of one vector may be short.
template <int kRows, int kVectors, typename T>
HWY_INLINE void FindRows(const Matrix<T> a, bool is_unit, const Matrix<T> x,
                         int64_t top, T* HWY_RESTRICT found) {
  const hn::ScalableTag<T> d;
  const int64_t lanes = hn::Lanes(d);
  const bool is_short = kVectors == 1 && x.columns < lanes;
  hn::Vec<decltype(d)> rest[kRows][kVectors];
  for (int i = 0; i < kRows; ++i) {
    for (int v = 0; v < kVectors; ++v) {
      const T* const from = &x(top + i, 0) + v * lanes;
      rest[i][v] =
          is_short ? hn::LoadN(d, from, x.columns) : hn::LoadU(d, from);
    }
  }
  const auto eliminate = [&](int64_t k, int first) HWY_ATTR {
    for (int i = first; i < kRows; ++i) {
      const auto weight = hn::Set(d, a(top + i, k));
      for (int v = 0; v < kVectors; ++v) {
        rest[i][v] = hn::NegMulAdd(
            weight, hn::Load(d, found + (k * kVectors + v) * lanes),
            rest[i][v]);
      }
    }
  };
  for (int64_t k = 0; k < top; ++k) eliminate(k, 0);
#pragma GCC unroll 4
  for (int i = 0; i < kRows; ++i) {
    const int64_t k = top + i;
    for (int v = 0; v < kVectors; ++v) {
      const auto row =
          is_unit ? rest[i][v] : hn::Div(rest[i][v], hn::Set(d, a(k, k)));
      hn::Store(row, d, found + (k * kVectors + v) * lanes);
      T* const to = &x(k, 0) + v * lanes;
      is_short ? hn::StoreN(row, d, to, x.columns) : hn::StoreU(row, d, to);
    }
    eliminate(k, i + 1);
  }
}

template <int kVectors, typename T>
void FindStrip(const Matrix<T>& a, bool is_unit, const Matrix<T>& x) {
  HWY_ALIGN T found[kMaxSubstitutedRows * kVectors * HWY_MAX_BYTES / sizeof(T)];
  int64_t top = 0;
  for (; top < x.rows % 4; ++top)
    FindRows<1, kVectors>(a, is_unit, x, top, found);
  for (; top < x.rows; top += 4)
    FindRows<4, kVectors>(a, is_unit, x, top, found);
}

template <typename T>
void FindAll(const Matrix<T>& a, bool is_unit, const Matrix<T>& x) {
  const int64_t lanes = hn::Lanes(hn::ScalableTag<T>());
  int64_t j = 0;
  for (; j + 3 * lanes <= x.columns; j += 3 * lanes)
    FindStrip<3>(a, is_unit, x.Columns(j, 3 * lanes));
  for (; j < x.columns; j += lanes)
    FindStrip<1>(a, is_unit, x.Columns(j, std::min(lanes, x.columns - j)));
}

}  // namespace sgraph::kernels::lapack::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sgraph::kernels::lapack {

template <typename T>
void SubstituteForward(InstructionSet set, const Matrix<T>& a, bool is_unit,
                       const Matrix<T>& x) {
  SGRAPH_FOR_INSTRUCTION_SET(FindAll<T>, set)(a, is_unit, x);
}

template void SubstituteForward(InstructionSet, const Matrix<float>&, bool,
                                const Matrix<float>&);
template void SubstituteForward(InstructionSet, const Matrix<double>&, bool,
                                const Matrix<double>&);

}  // namespace sgraph::kernels::lapack
#endif
