#include "cc/kernels/prefixes/cumulative.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <type_traits>

#include "cc/kernels/scratch.h"
#include "cc/kernels/simd.h"

// Memory is the limit, so AVX-512 would gain nothing for its time to compile.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS ~(HWY_SSE2 | HWY_AVX2)

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cc/kernels/prefixes/cumulative.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sgraph::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
using Tag = hn::ScalableTag<T>;
template <typename T>
using Vector = hn::Vec<Tag<T>>;
template <typename T>
constexpr int64_t kLanes = hn::MaxLanes(Tag<T>());

// Each operation combines scalars and vectors of `T`. What runs on from block
// to block is a `Carry`. For sums it is wider, so the error is that of a block.
template <typename Element>
struct Sum {
  using T = Element;
  using Carry = std::conditional_t<
      std::is_integral_v<T>, T,
      std::conditional_t<sizeof(T) == 4, double, long double>>;
  static constexpr T kIdentity = -T{0};
  static constexpr bool kIsInSequence = false;

  static auto Scalars(auto a, auto b) { return a + b; }
  static Vector<T> Vectors(Vector<T> a, Vector<T> b) { return hn::Add(a, b); }
};

// Another order gains no accuracy, and may overflow where this one does not.
template <typename Element>
struct Product {
  using T = Element;
  using Carry = T;
  static constexpr T kIdentity = 1;
  static constexpr bool kIsInSequence = true;

  static T Scalars(T a, T b) { return a * b; }
  static Vector<T> Vectors(Vector<T> a, Vector<T> b) { return hn::Mul(a, b); }
};

template <typename Element, bool kIsMaximum>
struct Extreme {
  using T = Element;
  using Carry = T;
  using Limits = std::numeric_limits<T>;
  static constexpr T kIdentity =
      Limits::has_infinity
          ? (kIsMaximum ? -Limits::infinity() : Limits::infinity())
          : (kIsMaximum ? Limits::min() : Limits::max());
  static constexpr bool kIsInSequence = false;

  static T Scalars(T a, T b) {
    const T unless_nan = kIsMaximum ? std::max(a, b) : std::min(a, b);
    return b != b ? b : unless_nan;
  }
  static Vector<T> Vectors(Vector<T> a, Vector<T> b) {
    // Comparing and selecting could keep a subnormal that ties with zero.
    const auto unless_nan = kIsMaximum ? hn::Max(a, b) : hn::Min(a, b);
    if constexpr (std::is_integral_v<T>) {
      return unless_nan;
    } else {
      return hn::IfThenElse(hn::IsEitherNaN(a, b), hn::Add(a, b), unless_nan);
    }
  }
};

// The operand as (outer, length, inner), scanned along the middle axis.
struct Scan {
  const void* from;
  void* to;
  int64_t outer, length, inner;
  bool is_reversed;
};

// The elements of a task.
constexpr int64_t kGrain = 1 << 16;

// Scans `steps` elements that are `stride` apart, and goes on from `carry`.
template <typename Op, typename T = Op::T>
HWY_INLINE void ScanScalars(const T* from, T* to, int64_t steps, int64_t stride,
                            typename Op::Carry& carry) {
  constexpr bool kIsBlocked = !std::is_same_v<typename Op::Carry, T>;
  const T offset = static_cast<T>(carry);
  T running = kIsBlocked ? Op::kIdentity : offset;
  for (int64_t step = 0; step < steps; ++step) {
    running = Op::Scalars(running, from[step * stride]);
    to[step * stride] = kIsBlocked ? Op::Scalars(offset, running) : running;
  }
  carry = kIsBlocked ? Op::Scalars(carry, running) : running;
}

// Scans contiguous rows in blocks, and each vector in log2(lanes) steps.
template <typename Op>
class RowScanner {
 public:
  using T = Op::T;
  using Carry = Op::Carry;
  static constexpr int64_t kBlock = 32 * kLanes<T>;

  explicit RowScanner(const Scan& scan) : scan_(scan) {
    for (int lane = 0; lane < kLanes<T>; ++lane) {
      for (int step = 0; step < kSteps; ++step) {
        const int source = lane + (scan.is_reversed ? 1 : -1) * (1 << step);
        const bool is_inside = 0 <= source && source < kLanes<T>;
        sources_[step][lane] = is_inside ? source : lane;
      }
      sources_[kSteps][lane] = scan.is_reversed ? 0 : kLanes<T> - 1;
    }
  }

  // Of a whole block. Blocks count in the order of the scan.
  T Total(int64_t row, int64_t block) const {
    const T* from =
        static_cast<const T*>(scan_.from) + Lowest(row, block * kBlock, kBlock);
    std::array<T, kLanes<T>> lanes;
    auto even = hn::Set(kD, Op::kIdentity), odd = even;
    for (int64_t i = 0; i < kBlock; i += 2 * kLanes<T>) {
      even = Op::Vectors(even, hn::LoadU(kD, from + i));
      odd = Op::Vectors(odd, hn::LoadU(kD, from + i + kLanes<T>));
    }
    hn::StoreU(Op::Vectors(even, odd), kD, lanes.data());
    T total = Op::kIdentity;
    for (T lane : lanes) total = Op::Scalars(total, lane);
    return total;
  }

  // `begin` is that of a block, and `carry` holds the totals of those before.
  HWY_NOINLINE void Run(int64_t row, int64_t begin, int64_t end,
                        Carry carry) const {
    for (; begin < end; begin += kBlock) {
      const T offset = static_cast<T>(carry);
      if (end - begin > kBlock)
        carry = Op::Scalars(carry, Total(row, begin / kBlock));
      RunBlock(row, begin, std::min(kBlock, end - begin), offset);
    }
  }

 private:
  using Index = hwy::MakeSigned<T>;
  static constexpr Tag<T> kD = {};
  static constexpr int kSteps = std::bit_width(uint64_t{kLanes<T>}) - 1;

  // The first in memory of `count` elements, from step `begin` of a row on.
  int64_t Lowest(int64_t row, int64_t begin, int64_t count) const {
    return row * scan_.length +
           (scan_.is_reversed ? scan_.length - begin - count : begin);
  }

  HWY_INLINE void RunBlock(int64_t row, int64_t begin, int64_t count,
                           T offset) const {
    const hn::RebindToSigned<Tag<T>> di;
    const T* from = static_cast<const T*>(scan_.from);
    T* to = static_cast<T*>(scan_.to);
    const int64_t direction = scan_.is_reversed ? -1 : 1;
    const auto sources = sources_;  // A copy, which no store can change.
    const auto look_up = [&](Vector<T> v, int step) {
      return hn::TableLookupLanes(v,
                                  hn::SetTableIndices(kD, &sources[step][0]));
    };
    auto before = hn::Set(kD, Op::kIdentity);
    int64_t at = Lowest(row, begin, kLanes<T>), done = 0;
    for (; done + kLanes<T> <= count; done += kLanes<T>) {
      auto v = hn::LoadU(kD, from + at);
#pragma GCC unroll 4
      for (int step = 0; step < kSteps; ++step) {
        const auto has_source =
            hn::Ne(hn::LoadU(di, &sources[step][0]), hn::Iota(di, 0));
        v = hn::IfThenElse(hn::RebindMask(kD, has_source),
                           Op::Vectors(look_up(v, step), v), v);
      }
      hn::StoreU(Op::Vectors(hn::Set(kD, offset), Op::Vectors(before, v)), kD,
                 to + at);
      before = Op::Vectors(before, look_up(v, kSteps));
      at += direction * kLanes<T>;
    }
    T running = hn::GetLane(before);
    for (at = Lowest(row, begin + done, 1); done < count; ++done) {
      running = Op::Scalars(running, from[at]);
      to[at] = Op::Scalars(offset, running);
      at += direction;
    }
  }

  Scan scan_;
  // For each step, the lane that each lane takes in; and then the last lane.
  std::array<std::array<Index, kLanes<T>>, kSteps + 1> sources_;
};

// The two ways combine the same totals in the same order, so the bits agree.
template <typename Op>
void ScanRows(const Scan& scan, const Workers& workers) {
  const RowScanner<Op> scanner(scan);
  const int64_t length = scan.length, height = CeilDiv(kGrain, length);
  if (scan.outer >= workers.threads() || length < 4 * kGrain) {
    workers.ForEach(CeilDiv(scan.outer, height), [&](int64_t task, int) {
      const int64_t end = std::min(scan.outer, (task + 1) * height);
      for (int64_t row = task * height; row < end; ++row)
        scanner.Run(row, 0, length, Op::kIdentity);
    });
    return;
  }
  constexpr int64_t kBlocks = kGrain / RowScanner<Op>::kBlock;
  const int64_t chunks = CeilDiv(length, kGrain);
  const Scratch<typename Op::T> totals((chunks - 1) * kBlocks);
  const Scratch<typename Op::Carry> carries(chunks);
  for (int64_t row = 0; row < scan.outer; ++row) {
    workers.ForEach(chunks - 1, [&](int64_t chunk, int) {
      for (int64_t i = chunk * kBlocks; i < (chunk + 1) * kBlocks; ++i)
        totals[i] = scanner.Total(row, i);
    });
    typename Op::Carry carry = carries[0] = Op::kIdentity;
    for (int64_t chunk = 1; chunk < chunks; ++chunk) {
      for (int64_t i = (chunk - 1) * kBlocks; i < chunk * kBlocks; ++i)
        carry = Op::Scalars(carry, totals[i]);
      carries[chunk] = carry;
    }
    workers.ForEach(chunks, [&](int64_t chunk, int) {
      scanner.Run(row, chunk * kGrain, std::min(length, (chunk + 1) * kGrain),
                  carries[chunk]);
    });
  }
}

constexpr int64_t kWidestStrip = 1024;
constexpr int64_t kBlockSteps = 64;

// Scans `width` adjacent columns side by side, with the arithmetic of
// ScanScalars in each lane.
template <typename Op, typename T = Op::T>
void ScanStrip(const T* from, T* to, int64_t length, int64_t stride,
               int64_t width) {
  constexpr bool kIsBlocked = !std::is_same_v<typename Op::Carry, T>;
  const Tag<T> d;
  const int64_t in_vectors = width - width % kLanes<T>;
  typename Op::Carry carries[kWidestStrip];
  HWY_ALIGN T offsets[kWidestStrip], running[kWidestStrip];
  std::fill_n(carries, width, Op::kIdentity);
  std::fill_n(offsets, in_vectors, Op::kIdentity);
  std::fill_n(running, in_vectors, Op::kIdentity);
  for (int64_t begin = 0; begin < length; begin += kBlockSteps) {
    for (int64_t i = 0; kIsBlocked && begin > 0 && i < in_vectors; ++i) {
      carries[i] = Op::Scalars(carries[i], running[i]);
      offsets[i] = static_cast<T>(carries[i]);
      running[i] = Op::kIdentity;
    }
    const int64_t end = std::min(length, begin + kBlockSteps);
    for (int64_t step = begin; in_vectors > 0 && step < end; ++step) {
      for (int64_t i = 0; i < in_vectors; i += kLanes<T>) {
        const int64_t at = step * stride + i;
        auto v = Op::Vectors(hn::Load(d, running + i), hn::LoadU(d, from + at));
        hn::Store(v, d, running + i);
        if (kIsBlocked) v = Op::Vectors(hn::Load(d, offsets + i), v);
        hn::StoreU(v, d, to + at);
      }
    }
    for (int64_t i = in_vectors; i < width; ++i) {
      const int64_t at = begin * stride + i;
      ScanScalars<Op>(from + at, to + at, end - begin, stride, carries[i]);
    }
  }
}

template <typename Op, typename T = Op::T>
void ScanColumns(const Scan& scan, const Workers& workers) {
  const auto& [from, to, outer, length, inner, is_reversed] = scan;
  const int64_t stride = is_reversed ? -inner : inner;
  const int64_t first = is_reversed ? (length - 1) * inner : 0;
  // Each column gets the same bits in a strip of any width.
  const int64_t wanted =
      length * inner < kGrain ? 1 : CeilDiv(workers.threads(), outer);
  const int64_t even =
      CeilDiv(inner, std::max(wanted, CeilDiv(inner, kWidestStrip)));
  const int64_t width = std::min(RoundUp(even, 64), inner);
  const int64_t strips = CeilDiv(inner, width);
  const int64_t height = CeilDiv(kGrain, length * width);
  const bool is_small = length <= kBlockSteps && inner < kLanes<T>;
  workers.ForEach(CeilDiv(outer * strips, height), [&](int64_t task, int) {
    const int64_t end = std::min(outer * strips, (task + 1) * height);
    for (int64_t part = task * height; part < end; ++part) {
      const int64_t column = is_small ? 0 : part % strips * width;
      const int64_t at =
          (is_small ? part : part / strips) * length * inner + first + column;
      const T* source = static_cast<const T*>(from) + at;
      T* result = static_cast<T*>(to) + at;
      if (is_small) {
        for (int64_t i = 0; i < inner; ++i) {
          typename Op::Carry carry = Op::kIdentity;
          ScanScalars<Op>(source + i, result + i, length, stride, carry);
        }
      } else {
        ScanStrip<Op>(source, result, length, stride,
                      std::min(width, inner - column));
      }
    }
  });
}

template <typename Op>
void Run(const Scan& scan, const Workers& workers) {
  if constexpr (!Op::kIsInSequence) {
    if (scan.inner == 1 && scan.length >= 16)
      return ScanRows<Op>(scan, workers);
  }
  ScanColumns<Op>(scan, workers);
}

// Signed integers add and multiply as `Wrapping` ones do.
template <typename T, typename Wrapping = T>
auto RunnerFor(Combiner combiner) {
  switch (combiner) {
    case Combiner::kSum:
      return Run<Sum<Wrapping>>;
    case Combiner::kProduct:
      return Run<Product<Wrapping>>;
    case Combiner::kMaximum:
      return Run<Extreme<T, true>>;
    default:
      return Run<Extreme<T, false>>;
  }
}

auto RunnerFor(DType dtype, Combiner combiner) {
  const bool is_complex = dtype == DType::kC64 || dtype == DType::kC128;
  Expect(!is_complex || combiner == Combiner::kSum, "real numbers");
  switch (dtype) {
    case DType::kF32:
    case DType::kC64:
      return RunnerFor<float>(combiner);
    case DType::kF64:
    case DType::kC128:
      return RunnerFor<double>(combiner);
    case DType::kI32:
      return RunnerFor<int32_t, uint32_t>(combiner);
    case DType::kI64:
      return RunnerFor<int64_t, uint64_t>(combiner);
    case DType::kU32:
      return RunnerFor<uint32_t>(combiner);
    case DType::kU64:
      return RunnerFor<uint64_t>(combiner);
    default:
      FailExpectation("numbers of 32 or 64 bits");
  }
}

void ScanAlong(const Call& call, size_t axis, Combiner combiner) {
  const Array& x = call.operands[0];
  const auto run = RunnerFor(x.dtype, combiner);
  Scan scan = {x.data, call.results[0].data,    1, x.shape[axis],
               1,      call.Int("reverse") != 0};
  for (int64_t length : x.shape.first(axis)) scan.outer *= length;
  for (int64_t length : x.shape.subspan(axis + 1)) scan.inner *= length;
  if (x.dtype == DType::kC64 || x.dtype == DType::kC128) scan.inner *= 2;
  run(scan, call.workers);
}

}  // namespace
}  // namespace sgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sgraph::kernels {

void Cumulative(const Call& call) {
  const Array &x = call.operand(0), &result = call.result(0);
  const int64_t axis = call.Int("axis"), operation = call.Int("operation");
  Expect(x.dtype == result.dtype && std::ranges::equal(x.shape, result.shape),
         "a result of the operand's type");
  Expect(0 <= axis && axis < std::ssize(x.shape), "an axis of the operand");
  Expect(0 <= operation && operation <= static_cast<int>(Combiner::kMinimum),
         "a known operation");
  if (x.size() == 0) return;
  SGRAPH_FOR_INSTRUCTION_SET(ScanAlong, call.instruction_set)(
      call, axis, static_cast<Combiner>(operation));
}

}  // namespace sgraph::kernels
#endif
