#include "cc/kernels/products/blas.h"

#include <algorithm>
#include <complex>

#include "cc/kernels/openblas/library.h"
#include "cc/kernels/products/partition.h"
#include "cc/kernels/products/product.h"

namespace sgraph::kernels {
namespace {

using openblas::Op;

// A matrix as BLAS takes it: `op` of one with contiguous rows.
struct Layout {
  Op op;
  int64_t stride;
};

// Strides count elements.
Layout LayoutOf(int64_t rows, int64_t row_stride, int64_t columns,
                int64_t column_stride) {
  if ((columns == 1 || column_stride == 1) &&
      (rows == 1 || row_stride >= columns))
    return {Op::kNone, rows == 1 ? columns : row_stride};
  Expect(
      (rows == 1 || row_stride == 1) && (columns == 1 || column_stride >= rows),
      "factors with contiguous rows or columns that do not overlap");
  return {Op::kTranspose, columns == 1 ? rows : column_stride};
}

template <typename T>
void Multiply(const Product& given) {
  static const openblas::Routine<T> gemv("gemv");
  const Product p = given.columns.size == 1 ? given.Transposed() : given;
  constexpr int64_t kBytes = sizeof(T);
  const int64_t m = p.rows.size, n = p.columns.size, k = p.depth.size;
  const Layout a = LayoutOf(m, p.rows.left / kBytes, k, p.depth.left / kBytes);
  const Layout b =
      LayoutOf(k, p.depth.right / kBytes, n, p.columns.right / kBytes);
  for (int64_t index = 0; index < p.batch.size; ++index) {
    const Product one = p.Slice(&Product::batch, index, 1);
    const T* left = reinterpret_cast<const T*>(one.left.data);
    const T* right = reinterpret_cast<const T*>(one.right.data);
    T* result = reinterpret_cast<T*>(one.result);
    if (m > 1) {
      openblas::Gemm(a.op, b.op, m, n, k, T(1), left, a.stride, right, b.stride,
                     T(0), result, p.rows.result / kBytes);
      continue;
    }
    // gemv may scale the result by its zero, which would keep a NaN.
    const int64_t step = std::max<int64_t>(p.columns.result / kBytes, 1);
    for (int64_t j = 0; j < n; ++j) result[j * step] = 0;
    const bool is_plain = b.op == Op::kNone;
    gemv(b.op, is_plain ? n : k, is_plain ? k : n, T(1), right, b.stride, left,
         a.op == Op::kNone ? int64_t{1} : a.stride, T(1), result, step);
  }
}

auto MultiplyFor(DType dtype) {
  if (dtype == DType::kC64) return Multiply<std::complex<float>>;
  Expect(dtype == DType::kC128, "complex64 or complex128");
  return Multiply<std::complex<double>>;
}

}  // namespace

void BlasMatmul(const Call& call) {
  const ProductCall product = ReadProductCall(call);
  const Product& p = product.product;
  Expect(p.left.dtype == p.dtype && p.right.dtype == p.dtype, "one dtype");
  // Only gemm sums in blocks. Each call of it packs both factors again.
  const bool is_vector = std::min(p.rows.size, p.columns.size) == 1;
  MultiplyInParts(product,
                  {.row_multiple = 8,
                   .column_multiple = 16,
                   .rows = 256,
                   .columns = 256,
                   .depth = is_vector ? 64 : 1024,
                   .max_depth = is_vector ? 1 << 10 : 1 << 15,
                   .has_fixed_cuts = true},
                  call.workers, MultiplyFor(p.dtype));
}

}  // namespace sgraph::kernels
