#include "cc/kernels/layout/transpose.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>
#include <span>
#include <vector>

#include "cc/kernels/layout/tiles.h"
#include "cc/kernels/scratch.h"

namespace sgraph::kernels {
namespace {

constexpr int64_t kCacheLine = 64;
constexpr int64_t kTileBytes = 1 << 16;
constexpr int64_t kLeastTaskBytes = 1 << 18;

// Its strides are in bytes.
struct Axis {
  int64_t length, from_stride, to_stride;
};

// The result's axes, without those of length 1, and with those that stay
// adjacent merged.
std::vector<Axis> MergedAxes(const Array& x,
                             std::span<const int64_t> permutation) {
  std::vector<int64_t> strides(x.rank());
  int64_t stride = ElementSize(x.dtype);
  for (size_t i = x.rank(); i-- > 0; stride *= x.shape[i]) strides[i] = stride;
  std::vector<Axis> axes;
  for (int64_t source : permutation) {
    const int64_t length = x.shape[source];
    if (length == 1) continue;
    Axis axis = {length, strides[source], stride /= length};
    if (!axes.empty() && axes.back().from_stride == length * axis.from_stride) {
      axis.length *= axes.back().length;
      axes.pop_back();
    }
    axes.push_back(axis);
  }
  return axes;
}

// A batch of matrices to transpose, cut into tiles that fit the cache.
class Tiling {
 public:
  // There are two axes or more, and the last is not contiguous in the operand.
  // Tiles have about `aspect` squared times as many rows as columns.
  Tiling(std::vector<Axis> axes, int64_t element_bytes, int64_t aspect)
      : element_bytes_(element_bytes), loops_(std::move(axes)) {
    const auto across =
        std::ranges::find(loops_, element_bytes, &Axis::from_stride);
    column_loop_ = across - loops_.begin();
    rows_ = loops_.back();
    columns_ = *across;
    const int64_t area = std::max<int64_t>(kTileBytes / element_bytes, 1);
    const int64_t side = std::sqrt(area);
    height_ =
        EvenPart(rows_.length, std::max(side * aspect, area / columns_.length));
    width_ = EvenPart(columns_.length, std::max<int64_t>(area / height_, 1));
    loops_.back() = InSteps(rows_, height_);
    *across = InSteps(columns_, width_);
  }

  int64_t tile_bytes() const { return height_ * width_ * element_bytes_; }
  // An odd number of cache lines, so that the rows spread over all its sets.
  int64_t buffer_stride() const {
    return RoundUp(height_ * element_bytes_, kCacheLine) | kCacheLine;
  }
  int64_t buffer_bytes() const { return width_ * buffer_stride(); }
  int64_t count() const {
    int64_t count = 1;
    for (const Axis& loop : loops_) count *= loop.length;
    return count;
  }

  // Calls `task` with the tiles from `begin` to `end`, in the result's order.
  template <typename Task>
  void ForEach(const std::byte* from, std::byte* to, int64_t begin, int64_t end,
               const Task& task) const {
    std::vector<int64_t> steps(loops_.size());
    int64_t from_offset = 0, to_offset = 0;
    const auto advance = [&](size_t loop, int64_t by) {
      steps[loop] += by;
      from_offset += by * loops_[loop].from_stride;
      to_offset += by * loops_[loop].to_stride;
    };
    int64_t rest = begin;
    for (size_t loop = loops_.size(); loop-- > 0; rest /= loops_[loop].length)
      advance(loop, rest % loops_[loop].length);
    for (int64_t index = begin; index < end; ++index) {
      task(
          Tile{from + from_offset, to + to_offset,
               std::min(height_, rows_.length - steps.back() * height_),
               std::min(width_, columns_.length - steps[column_loop_] * width_),
               rows_.from_stride, columns_.to_stride, element_bytes_});
      size_t loop = loops_.size() - 1;
      for (; loop > 0 && steps[loop] + 1 == loops_[loop].length; --loop)
        advance(loop, -steps[loop]);
      advance(loop, 1);
    }
  }

 private:
  // Cuts `length` evenly into parts of about `most`, at whole cache lines.
  int64_t EvenPart(int64_t length, int64_t most) const {
    const int64_t line = std::max<int64_t>(kCacheLine / element_bytes_, 1);
    return std::min(length,
                    RoundUp(CeilDiv(length, CeilDiv(length, most)), line));
  }
  static Axis InSteps(Axis axis, int64_t step) {
    return {CeilDiv(axis.length, step), axis.from_stride * step,
            axis.to_stride * step};
  }

  int64_t element_bytes_;
  std::vector<Axis> loops_;
  size_t column_loop_;
  Axis rows_, columns_;
  int64_t height_, width_;
};

// Vectors fill many rows of the result a piece at a time. Rows that are a large
// power of two apart share a set of the cache, and would evict each other.
bool NeedsBuffer(const Tile& tile) {
  return tile.to_stride % 512 == 0 && tile.element_bytes <= 8 &&
         tile.columns > 8 && tile.rows * tile.element_bytes >= 128;
}

bool IsPermutationOf(const Array& x, std::span<const int64_t> permutation,
                     const Array& result) {
  if (permutation.size() != x.rank() || result.rank() != x.rank()) return false;
  std::vector<bool> is_taken(x.rank());
  for (size_t i = 0; i < x.rank(); ++i) {
    const size_t source = permutation[i];
    if (source >= x.rank() || is_taken[source]) return false;
    if (x.shape[source] != result.shape[i]) return false;
    is_taken[source] = true;
  }
  return x.dtype == result.dtype;
}

// Transposes the first operand. A tile goes through a buffer if it needs to or
// `is_buffered`, and then `finish(row, bytes, to)` writes each of its rows.
template <typename Finish>
void ByTiles(const Call& call, bool is_buffered, const Finish& finish) {
  const Array &x = call.operand(0), &result = call.result(0);
  const std::span<const int64_t> permutation = call.Ints("permutation");
  Expect(IsPermutationOf(x, permutation, result),
         "a permutation that gives the result's type");
  if (x.size() == 0) return;
  Expect(x.data != result.data, "a result apart from the operand");

  std::vector<Axis> axes = MergedAxes(x, permutation);
  int64_t element_bytes = ElementSize(x.dtype);
  if (!axes.empty() && axes.back().from_stride == element_bytes) {
    element_bytes *= axes.back().length;
    axes.pop_back();
  }
  if (axes.empty())
    return finish(x.as<std::byte>(), element_bytes, result.as<std::byte>());
  // A second operand is read along the rows of the result, so those are longer.
  const Tiling tiling(std::move(axes), element_bytes, is_buffered ? 2 : 1);
  const TileTransposer transpose =
      TileTransposerFor(element_bytes, call.instruction_set);
  const int64_t count = tiling.count();
  const int64_t group = std::max(CeilDiv(kLeastTaskBytes, tiling.tile_bytes()),
                                 CeilDiv(count, 8 * call.workers.threads()));
  call.workers.ForEach(CeilDiv(count, group), [&](int64_t task, int) {
    std::optional<Scratch<std::byte>> buffer;
    const auto move = [&](const Tile& tile) {
      if (!is_buffered && !NeedsBuffer(tile)) return transpose(tile);
      if (!buffer) buffer.emplace(tiling.buffer_bytes());
      Tile staged = tile;
      staged.to = buffer->data();
      staged.to_stride = tiling.buffer_stride();
      transpose(staged);
      for (int64_t c = 0; c < tile.columns; ++c) {
        finish(staged.to + c * staged.to_stride, tile.rows * element_bytes,
               tile.to + c * tile.to_stride);
      }
    };
    tiling.ForEach(x.as<std::byte>(), result.as<std::byte>(), task * group,
                   std::min(count, (task + 1) * group), move);
  });
}

}  // namespace

void Transpose(const Call& call) {
  ByTiles(call, /*is_buffered=*/false,
          [](const std::byte* row, int64_t bytes, std::byte* to) {
            std::memcpy(to, row, bytes);
          });
}

void TransposeAndAdd(const Call& call) {
  const Array &addend = call.operand(1), &result = call.result(0);
  const std::span<const int64_t> signs = call.Ints("signs");
  Expect(result.dtype == DType::kF32 || result.dtype == DType::kF64,
         "float32 or float64");
  Expect(addend.dtype == result.dtype &&
             std::ranges::equal(addend.shape, result.shape),
         "a second operand of the result's type");
  Expect(signs.size() == 2, "two signs");
  const int64_t size = ElementSize(result.dtype);
  const RowAdder add = RowAdderFor(size, call.instruction_set);
  ByTiles(call, /*is_buffered=*/true,
          [&](const std::byte* row, int64_t bytes, std::byte* to) {
            const int64_t offset = to - result.as<std::byte>();
            add(row, signs[0], addend.as<std::byte>() + offset, signs[1],
                bytes / size, to);
          });
}

}  // namespace sgraph::kernels
