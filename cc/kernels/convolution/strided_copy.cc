#include "cc/kernels/convolution/strided_copy.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "cc/kernels/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cc/kernels/convolution/strided_copy.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sgraph::kernels::convolution::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

struct Loop {
  int64_t size = 1, from = 0, to = 0;
};

// From the innermost.
using Loops = std::array<Loop, Axes().size()>;

// Each of these copies the two innermost loops. A last block that would be
// partial overlaps the one before it.

template <typename T>
struct Elements {
  static HWY_INLINE void Copy(Loop inner, Loop outer, const T* from, T* to) {
    for (int64_t j = 0; j < outer.size; ++j) {
#pragma GCC unroll 4
      for (int64_t i = 0; i < inner.size; ++i)
        to[j * outer.to + i * inner.to] = from[j * outer.from + i * inner.from];
    }
  }
};

template <typename D, bool kRepeats, typename T = hn::TFromD<D>>
struct Runs {
  static HWY_INLINE void Copy(Loop inner, Loop outer, const T* from, T* to) {
    constexpr D d;
    const int64_t last = inner.size - hn::Lanes(d);
    for (int64_t j = 0; j < outer.size; ++j) {
      const T* source = from + j * outer.from;
      T* target = to + j * outer.to;
      for (int64_t i = 0; i < last; i += hn::Lanes(d))
        hn::StoreU(Read(source, i), d, target + i);
      hn::StoreU(Read(source, last), d, target + last);
    }
  }

  static HWY_INLINE hn::Vec<D> Read(const T* source, int64_t i) {
    return kRepeats ? hn::Set(D(), *source) : hn::LoadU(D(), source + i);
  }
};

// `inner` is contiguous in the target, and `outer` in the source. A block
// transposes a square in each 16 bytes of a vector, which is what is cheap.
template <typename D, typename T = hn::TFromD<D>>
struct Transposed {
  static constexpr int64_t kLanes = hn::MaxLanes(D()), kSide = 16 / sizeof(T);

  static HWY_INLINE void Copy(Loop inner, Loop outer, const T* from, T* to) {
    // Along the longer side, so that few cache lines are in use at a time.
    if (inner.size > outer.size) {
      for (int64_t j = 0; j < outer.size; j += kSide) {
        for (int64_t i = 0; i < inner.size; i += kLanes)
          Block(inner, outer, i, j, from, to);
      }
    } else {
      for (int64_t i = 0; i < inner.size; i += kLanes) {
        for (int64_t j = 0; j < outer.size; j += kSide)
          Block(inner, outer, i, j, from, to);
      }
    }
  }

  static HWY_INLINE hn::Vec<D> Read(const T* source, int64_t stride) {
    if constexpr (kLanes == kSide) {
      return hn::LoadU(D(), source);
    } else {
      constexpr hn::Half<D> half;
      return hn::Combine(D(), hn::LoadU(half, source + kSide * stride),
                         hn::LoadU(half, source));
    }
  }

  static HWY_INLINE void Block(Loop inner, Loop outer, int64_t i, int64_t j,
                               const T* from, T* to) {
    constexpr D d;
    i = std::min(i, inner.size - kLanes);
    j = std::min(j, outer.size - kSide);
    from += i * inner.from + j;
    to += j * outer.to + i;
    const auto a = Read(from, inner.from);
    const auto b = Read(from + inner.from, inner.from);
    if constexpr (kSide == 2) {
      StorePair(a, b, to, outer.to);
    } else {
      const auto c = Read(from + 2 * inner.from, inner.from);
      const auto e = Read(from + 3 * inner.from, inner.from);
      StorePair(hn::InterleaveLower(d, a, c), hn::InterleaveLower(d, b, e), to,
                outer.to);
      StorePair(hn::InterleaveUpper(d, a, c), hn::InterleaveUpper(d, b, e),
                to + 2 * outer.to, outer.to);
    }
  }

  static HWY_INLINE void StorePair(hn::Vec<D> a, hn::Vec<D> b, T* to,
                                   int64_t stride) {
    hn::StoreU(hn::InterleaveLower(D(), a, b), D(), to);
    hn::StoreU(hn::InterleaveUpper(D(), a, b), D(), to + stride);
  }
};

template <typename Inner, typename T>
HWY_NOINLINE void Run(const Loops& loops, const T* from, T* to) {
  const Loop inner = loops[0], outer = loops[1], third = loops[2];
  Axes index = {};
  for (size_t axis = 0; axis < loops.size();) {
    for (int64_t i = 0; i < third.size; ++i)
      Inner::Copy(inner, outer, from + i * third.from, to + i * third.to);
    for (axis = 3; axis < loops.size(); ++axis) {
      const Loop& loop = loops[axis];
      const int64_t next = index[axis] + 1 < loop.size ? index[axis] + 1 : 0;
      from += (next - index[axis]) * loop.from;
      to += (next - index[axis]) * loop.to;
      if ((index[axis] = next) != 0) break;
    }
  }
}

// Orders the first `count` loops by their strides, and merges those it can.
void Simplify(Loops& loops, int count) {
  for (int i = 1; i < count; ++i) {
    for (int j = i; j && std::abs(loops[j].to) < std::abs(loops[j - 1].to); --j)
      std::swap(loops[j], loops[j - 1]);
  }
  for (int i = 1, kept = 0; i < count; ++i) {
    const Loop loop = std::exchange(loops[i], Loop());
    Loop& last = loops[kept];
    if (loop.from == last.size * last.from && loop.to == last.size * last.to) {
      last.size *= loop.size;
    } else {
      loops[++kept] = loop;
    }
  }
}

template <typename T>
void Copy(const Axes& sizes, const Strided<const T>& source,
          const Strided<T>& target) {
  const T* from = source.data;
  T* to = target.data;
  Loops loops;
  int count = 0;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    Loop loop = {sizes[axis], source.strides[axis], target.strides[axis]};
    if (loop.size <= 0) return;
    if (loop.size == 1) continue;
    if (loop.from < 0) {
      from += (loop.size - 1) * std::exchange(loop.from, -loop.from);
      to += (loop.size - 1) * std::exchange(loop.to, -loop.to);
    }
    loops[count++] = loop;
  }
  Simplify(loops, count);

  using Whole = hn::ScalableTag<T>;
  using Wide = hn::CappedTag<T, 32 / sizeof(T)>;
  using Narrow = hn::Full128<T>;
  const auto holds = [](const Loop& loop, auto d) {
    return loop.size >= static_cast<int64_t>(hn::MaxLanes(d));
  };
  if (const Loop inner = loops[0]; inner.to == 1 && holds(inner, Narrow())) {
    if (inner.from == 0 && holds(inner, Wide()))
      return Run<Runs<Wide, true>>(loops, from, to);
    if (inner.from == 1) {
      return holds(inner, Whole()) ? Run<Runs<Whole, false>>(loops, from, to)
                                   : Run<Runs<Narrow, false>>(loops, from, to);
    }
    for (auto loop = loops.begin() + 1; loop != loops.end(); ++loop) {
      if (loop->from != 1 || !holds(*loop, Narrow())) continue;
      std::rotate(loops.begin() + 1, loop, loop + 1);
      return holds(inner, Wide()) ? Run<Transposed<Wide>>(loops, from, to)
                                  : Run<Transposed<Narrow>>(loops, from, to);
    }
  }
  if (loops[0].size < std::min<int64_t>(loops[1].size, 8))
    std::swap(loops[0], loops[1]);
  Run<Elements<T>>(loops, from, to);
}

}  // namespace

void CopyFloats(const Axes& sizes, const Strided<const float>& from,
                const Strided<float>& to) {
  Copy(sizes, from, to);
}

void CopyDoubles(const Axes& sizes, const Strided<const double>& from,
                 const Strided<double>& to) {
  Copy(sizes, from, to);
}

}  // namespace sgraph::kernels::convolution::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sgraph::kernels::convolution {

template <>
StridedCopy<float> StridedCopyFor(InstructionSet set) {
  return SGRAPH_FOR_INSTRUCTION_SET(CopyFloats, set);
}

template <>
StridedCopy<double> StridedCopyFor(InstructionSet set) {
  return SGRAPH_FOR_INSTRUCTION_SET(CopyDoubles, set);
}

}  // namespace sgraph::kernels::convolution
#endif
