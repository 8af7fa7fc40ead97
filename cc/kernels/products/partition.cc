#include "cc/kernels/products/partition.h"

#include <algorithm>
#include <bit>
#include <complex>

#include "cc/kernels/scratch.h"

namespace sgraph::kernels {
namespace {

using Multiply = std::function<void(const Product&)>;

// In float32 multiply-adds. Less is not worth waking a thread for.
constexpr double kTaskCost = 1 << 19;
// So that threads that start late or run slowly still end together.
constexpr int64_t kTasksPerThread = 8;
constexpr int64_t kMaxDepthParts = 16, kThreadsOfFixedCuts = 4;

// With few rows or columns, reading and writing take longer than arithmetic.
double Cost(const Product& p) {
  const double rows = p.rows.size, columns = p.columns.size,
               depth = p.depth.size;
  const bool is_complex = p.dtype == DType::kC64 || p.dtype == DType::kC128;
  const double moved = (rows + columns) * depth + rows * columns;
  return (rows * columns * depth * (is_complex ? 2 : 1) + 4 * moved + 256) *
         p.element_size / sizeof(float);
}

int64_t ResultBytes(const Product& p) {
  return p.rows.size * p.columns.size * p.element_size;
}

// One matrix, whose result goes to dense memory instead.
Product Redirected(Product p, std::byte* memory) {
  p.result = memory;
  p.columns.result = p.element_size;
  p.rows.result = p.columns.size * p.element_size;
  return p;
}

template <typename T>
void AddAs(const Product& p, const std::byte* dense) {
  const T* terms = reinterpret_cast<const T*>(dense);
  const int64_t columns = p.columns.size, step = p.columns.result / sizeof(T);
  for (int64_t i = 0; i < p.rows.size; ++i, terms += columns) {
    T* row = reinterpret_cast<T*>(p.result + i * p.rows.result);
    for (int64_t j = 0; j < columns; ++j) row[j * step] += terms[j];
  }
}

void AddToResult(const Product& p, const std::byte* dense) {
  if (p.dtype == DType::kF32) return AddAs<float>(p, dense);
  if (p.dtype == DType::kF64) return AddAs<double>(p, dense);
  if (p.dtype == DType::kC64) return AddAs<std::complex<float>>(p, dense);
  AddAs<std::complex<double>>(p, dense);
}

void MultiplyPairwise(const Product& p, int64_t max_depth,
                      const Multiply& multiply) {
  if (p.depth.size <= max_depth) return multiply(p);
  const int64_t half = RoundUp(CeilDiv(p.depth.size, 2), 64);
  const Scratch<std::byte> second(ResultBytes(p));
  for (int64_t index = 0; index < p.batch.size; ++index) {
    const Product one = p.Slice(&Product::batch, index, 1);
    MultiplyPairwise(one.Slice(&Product::depth, 0, half), max_depth, multiply);
    MultiplyPairwise(
        Redirected(one.Slice(&Product::depth, half, half), second.data()),
        max_depth, multiply);
    AddToResult(one, second.data());
  }
}

// An axis as `count` parts of `length`, but for the last.
struct Cut {
  int64_t length, count;

  Cut(int64_t size, int64_t parts, int64_t multiple = 1)
      : length(RoundUp(CeilDiv(size, parts), multiple)),
        count(CeilDiv(size, length)) {}

  // Takes this axis's digit off `task`.
  Product Part(const Product& p, ProductAxis Product::* axis,
               int64_t& task) const {
    const int64_t index = task % count;
    task /= count;
    return p.Slice(axis, index * length, length);
  }
};

// Halves the longer side until there are `needed` parts, and on to `wanted`
// parts while that loses no speed.
std::pair<Cut, Cut> CutResult(const Product& p, const Granularity& grain,
                              int64_t needed, int64_t wanted) {
  int64_t row_parts = 1, column_parts = 1;
  while (row_parts * column_parts < wanted) {
    const double height = 1.0 * p.rows.size / row_parts / grain.rows;
    const double width = 1.0 * p.columns.size / column_parts / grain.columns;
    if (row_parts * column_parts >= needed && std::max(height, width) < 2)
      break;
    (height > width ? row_parts : column_parts) *= 2;
  }
  return {Cut(p.rows.size, row_parts, grain.row_multiple),
          Cut(p.columns.size, column_parts, grain.column_multiple)};
}

Product AtOuterIndex(const ProductCall& call, int64_t index) {
  Product p = call.product;
  for (const ProductAxis& axis : call.outer) {
    p.Advance(axis, index % axis.size);
    index /= axis.size;
  }
  return p;
}

}  // namespace

void MultiplyInParts(const ProductCall& call, const Granularity& grain,
                     const Workers& workers, const Multiply& multiply) {
  const Product& whole = call.product;
  int64_t outer = 1;
  for (const ProductAxis& axis : call.outer) outer *= axis.size;
  const int64_t matrices = outer * whole.batch.size;
  const int64_t worthwhile = std::min(matrices * Cost(whole) / kTaskCost, 1e9);
  if (worthwhile < 2) {
    for (int64_t index = 0; index < outer; ++index)
      MultiplyPairwise(AtOuterIndex(call, index), grain.max_depth, multiply);
    return;
  }

  // A small result of long sums gives too few tasks, unless the sums are cut.
  const int64_t blocks = matrices * CeilDiv(whole.rows.size, grain.rows) *
                         CeilDiv(whole.columns.size, grain.columns);
  const uint64_t depth_parts = std::min(
      {kMaxDepthParts / blocks, whole.depth.size / grain.depth, worthwhile});
  const Cut depth(whole.depth.size, std::bit_floor(depth_parts | 1), 64);

  const int64_t threads =
      grain.has_fixed_cuts ? kThreadsOfFixedCuts : workers.threads();
  const int64_t wanted =
      threads == 1 ? 1 : std::min(worthwhile, threads * kTasksPerThread);
  const Cut batch(whole.batch.size,
                  depth.count > 1 ? whole.batch.size : CeilDiv(wanted, outer));
  const int64_t tasks = outer * batch.count * depth.count;
  // An odd number of large tasks would leave threads idle at the end.
  const int64_t needed = tasks % threads ? CeilDiv(2 * threads - 1, tasks) : 1;
  const auto [rows, columns] = CutResult(
      whole, grain, tasks == 1 ? threads : needed, CeilDiv(wanted, tasks));

  // The first part of each sum goes to the result, and the others here.
  const int64_t bytes = ResultBytes(whole), others = depth.count - 1;
  Scratch<std::byte> partial;
  if (others) partial = Scratch<std::byte>(matrices * others * bytes);
  workers.ForEach(tasks * rows.count * columns.count, [&](int64_t task, int) {
    const int64_t part = task % depth.count;
    const int64_t matrix = task / depth.count % (batch.count * outer);
    Product p = AtOuterIndex(call, matrix / batch.count);
    p = depth.Part(p, &Product::depth, task);
    p = batch.Part(p, &Product::batch, task);
    if (part) p = Redirected(p, &partial[(matrix * others + part - 1) * bytes]);
    task /= outer;
    p = columns.Part(p, &Product::columns, task);
    p = rows.Part(p, &Product::rows, task);
    MultiplyPairwise(p, grain.max_depth, multiply);
  });
  for (int64_t index = 0; index < matrices * others; ++index) {
    Product p = AtOuterIndex(call, index / others / batch.count);
    p.Advance(p.batch, index / others % batch.count);
    AddToResult(p, &partial[index * bytes]);
  }
}

}  // namespace sgraph::kernels
