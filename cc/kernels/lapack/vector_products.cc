#include "cc/kernels/lapack/vector_products.h"

#include "cc/kernels/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cc/kernels/lapack/vector_products.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sgraph::kernels::lapack::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// A product with a complex number is two with real ones: of the other factor,
// and of that factor with its parts swapped.
template <typename T>
constexpr int kParts = 1 + kIsComplex<T>;
template <typename T>
constexpr hn::ScalableTag<Real<T>> kTag;
template <typename T>
using Vector = hn::Vec<hn::ScalableTag<Real<T>>>;

template <typename V>
HWY_INLINE V Swapped(V x, int part) {
  return part ? hn::Reverse2(hn::DFromV<V>(), x) : x;
}

// The sum over the parts of `Swapped(x) * Weight(y)` is x y.
template <typename T>
HWY_INLINE Vector<T> Weight(T y, int part) {
  const auto imaginary = hn::Set(kTag<T>, std::imag(y));
  return part ? hn::OddEven(imaginary, hn::Neg(imaginary))
              : hn::Set(kTag<T>, std::real(y));
}

// From the sums of `Swapped(x) * y` for each part, that of conj(x) y.
template <typename T>
HWY_INLINE T Total(const Vector<T>* sums) {
  const Real<T> real = hn::ReduceSum(kTag<T>, sums[0]);
  if constexpr (kIsComplex<T>) {
    return {real,
            hn::ReduceSum(kTag<T>, hn::OddEven(sums[1], hn::Neg(sums[1])))};
  } else {
    return real;
  }
}

// Calls `step(load, store)` for each vector of `count` elements. The odd ones
// go first: columns that start apart end alike, so each vector is then loaded
// just as it was stored.
template <typename T>
HWY_INLINE void ForEachVector(int64_t count, const auto& step) {
  using R = Real<T>;
  const int64_t lanes = hn::Lanes(kTag<T>), length = count * kParts<T>;
  int64_t i = length & (lanes - 1);
  if (i > 0) {
    step(
        [&](const T* from) HWY_ATTR {
          return hn::LoadN(kTag<T>, reinterpret_cast<const R*>(from), i);
        },
        [&](Vector<T> x, T* to)
            HWY_ATTR { hn::StoreN(x, kTag<T>, reinterpret_cast<R*>(to), i); });
  }
  for (; i < length; i += lanes) {
    step(
        [&](const T* from) HWY_ATTR {
          return hn::LoadU(kTag<T>, reinterpret_cast<const R*>(from) + i);
        },
        [&](Vector<T> x, T* to)
            HWY_ATTR { hn::StoreU(x, kTag<T>, reinterpret_cast<R*>(to) + i); });
  }
}

template <int kColumns, typename T>
HWY_INLINE void ProjectColumns(const T* x, const Matrix<T> a, T* out) {
  Vector<T> sums[kColumns * kParts<T>];
  for (auto& sum : sums) sum = hn::Zero(kTag<T>);
  ForEachVector<T>(a.rows, [&](auto load, auto) HWY_ATTR {
    const auto xs = load(x);
    for (int k = 0; k < kColumns * kParts<T>; ++k) {
      sums[k] = hn::MulAdd(Swapped(xs, k % kParts<T>),
                           load(&a(0, k / kParts<T>)), sums[k]);
    }
  });
  for (int j = 0; j < kColumns; ++j) out[j] = Total<T>(sums + j * kParts<T>);
}

template <int kColumns, typename T>
void ProjectPairwise(const T* x, const Matrix<T>& a, T* out) {
  if (a.rows <= 512) return ProjectColumns<kColumns>(x, a, out);
  const int64_t half = RoundUp(a.rows / 2, 16);
  T rest[kColumns];
  ProjectPairwise<kColumns>(x, a.Rows(0, half), out);
  ProjectPairwise<kColumns>(x + half, a.RowsFrom(half), rest);
  for (int j = 0; j < kColumns; ++j) out[j] += rest[j];
}

template <typename T>
void Project(const T* x, const Matrix<T>& a, T* out) {
  int64_t j = 0;
  for (; j + 4 <= a.columns; j += 4)
    ProjectPairwise<4>(x, a.Columns(j, 4), out + j);
  for (; j < a.columns; ++j) ProjectPairwise<1>(x, a.Columns(j, 1), out + j);
}

template <int kColumns, typename T>
HWY_INLINE void SubtractFromColumns(const T* x, const T* y, const Matrix<T> a) {
  Vector<T> weights[kColumns * kParts<T>];
  for (int k = 0; k < kColumns * kParts<T>; ++k)
    weights[k] = Weight(y[k / kParts<T>], k % kParts<T>);
  ForEachVector<T>(a.rows, [&](auto load, auto store) HWY_ATTR {
    const auto xs = load(x);
    Vector<T> columns[kColumns];
    for (int j = 0; j < kColumns; ++j) columns[j] = load(&a(0, j));
    for (int k = 0; k < kColumns * kParts<T>; ++k) {
      auto& column = columns[k / kParts<T>];
      column = hn::NegMulAdd(Swapped(xs, k % kParts<T>), weights[k], column);
    }
    for (int j = 0; j < kColumns; ++j) store(columns[j], &a(0, j));
  });
}

template <typename T>
void SubtractOuter(const T* x, const T* y, const Matrix<T>& a) {
  int64_t j = 0;
  for (; j + 4 <= a.columns; j += 4)
    SubtractFromColumns<4>(x, y + j, a.Columns(j, 4));
  for (; j < a.columns; ++j) SubtractFromColumns<1>(x, y + j, a.Columns(j, 1));
}

template <int kColumns, typename T>
HWY_INLINE void AddHermitianColumns(const Matrix<T> a, const T* x, T* y) {
  constexpr int kCount = kColumns * kParts<T>;
  Vector<T> weights[kCount], sums[kCount];
  for (int k = 0; k < kCount; ++k) {
    weights[k] = Weight(x[k / kParts<T>], k % kParts<T>);
    sums[k] = hn::Zero(kTag<T>);
  }
  ForEachVector<T>(a.rows - kColumns, [&](auto load, auto store) HWY_ATTR {
    const auto xs = load(x + kColumns);
    auto ys = load(y + kColumns);
    for (int k = 0; k < kCount; ++k) {
      const auto column =
          Swapped(load(&a(kColumns, k / kParts<T>)), k % kParts<T>);
      ys = hn::MulAdd(column, weights[k], ys);
      sums[k] = hn::MulAdd(column, xs, sums[k]);
    }
    store(ys, y + kColumns);
  });
  for (int i = 0; i < kColumns; ++i) {
    T sum = std::real(a(i, i)) * x[i];
    for (int j = 0; j < kColumns; ++j) {
      if (j != i) sum += (j < i ? a(i, j) : Conj(a(j, i))) * x[j];
    }
    y[i] += sum + Total<T>(sums + i * kParts<T>);
  }
}

template <typename T>
void AddHermitian(const Matrix<T>& a, const T* x, T* y) {
  constexpr int kGroup = 4 / kParts<T>;
  int64_t j = 0;
  for (; j < a.columns % kGroup; ++j)
    AddHermitianColumns<1>(a.Block(j, j, a.rows - j, 1), x + j, y + j);
  for (; j < a.columns; j += kGroup)
    AddHermitianColumns<kGroup>(a.Block(j, j, a.rows - j, kGroup), x + j,
                                y + j);
}

}  // namespace sgraph::kernels::lapack::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sgraph::kernels::lapack {

template <typename T>
VectorProducts<T> VectorProducts<T>::For(InstructionSet set) {
  return {SGRAPH_FOR_INSTRUCTION_SET(Project<T>, set),
          SGRAPH_FOR_INSTRUCTION_SET(SubtractOuter<T>, set),
          SGRAPH_FOR_INSTRUCTION_SET(AddHermitian<T>, set)};
}

#define INSTANTIATE(T) template struct VectorProducts<T>;
SGRAPH_FOR_MATRIX_TYPES(INSTANTIATE)

}  // namespace sgraph::kernels::lapack
#endif
