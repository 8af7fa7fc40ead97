#ifndef SGRAPH_CC_KERNELS_LAPACK_STACK_H_
#define SGRAPH_CC_KERNELS_LAPACK_STACK_H_

#include <algorithm>
#include <complex>
#include <cstdint>

#include "cc/kernels/call.h"
#include "cc/kernels/lapack/matrix.h"
#include "cc/kernels/lapack/pieces.h"
#include "cc/kernels/openblas/library.h"

// Operands and results as stacks of matrices.
namespace sgraph::kernels::lapack {

template <typename T>
inline constexpr DType kDType =
    std::is_integral_v<T> ? DType::kI32
    : kIsComplex<T>       ? (sizeof(T) == 8 ? DType::kC64 : DType::kC128)
                          : (sizeof(T) == 4 ? DType::kF32 : DType::kF64);

// Calls `run(T())` for the T of the first operand's elements.
void WithElementType(const Call& call, const auto& run) {
  const DType dtype = call.operand(0).dtype;
#define SGRAPH_TRY_TYPE(T) \
  if (dtype == kDType<T>) return run(T());
  SGRAPH_FOR_MATRIX_TYPES(SGRAPH_TRY_TYPE)
#undef SGRAPH_TRY_TYPE
  FailExpectation("float32, float64 or complex numbers");
}

// An array of `call` whose leading axes are those of the first operand, with a
// scalar, a column or a matrix, for a `rank` of 0, 1 or 2, at each place.
template <typename T>
class Stack {
 public:
  Stack(const Call& call, const Array& array, size_t rank,
        bool is_transposed = false) {
    const Array& first = call.operand(0);
    Expect(first.rank() >= 2, "matrices");
    const auto leading = first.shape.first(first.rank() - 2);
    Expect(array.dtype == kDType<T> && array.rank() == leading.size() + rank &&
               std::ranges::equal(array.shape.first(leading.size()), leading),
           "stacks of matching types");
    const auto own = array.shape.last(rank);
    first_ =
        RowMajor(array.as<T>(), rank > 0 ? own[0] : 1, rank > 1 ? own[1] : 1);
    Expect(rows() <= openblas::kMaxSize && columns() <= openblas::kMaxSize,
           "matrices whose sides fit 32 bits");
    if (is_transposed) first_ = first_.Transposed();
  }

  int64_t rows() const { return first_.rows; }
  int64_t columns() const { return first_.columns; }
  const Stack& Expecting(int64_t height, int64_t width = 1) const {
    Expect(rows() == height && columns() == width,
           "matrices of matching shapes");
    return *this;
  }

  Matrix<T> operator[](int64_t index) const {
    Matrix<T> matrix = first_;
    matrix.data += index * matrix.size();
    return matrix;
  }

 private:
  Matrix<T> first_;
};

// Calls `task(workers, first, end)` for groups of the first operand's matrices,
// unless the results are empty. `work` is that of one matrix.
void ForEachGroup(const Call& call, double work, const auto& task) {
  if (std::ranges::none_of(call.results, &Array::size)) return;
  const Array& first = call.operand(0);
  const int64_t count =
      Array{first.dtype, first.shape.first(first.rank() - 2), nullptr}.size();
  const Workers alone;
  // Where matrices are few, the threads also share the work on each.
  const Workers& inner =
      count < 4 * call.workers.threads() ? call.workers : alone;
  const int64_t size = std::clamp<double>(2 * kLeastWork / work, 1, count);
  const int64_t groups = count / size;
  call.workers.ForEach(groups, [&](int64_t group, int) {
    task(inner, group * size, group + 1 < groups ? (group + 1) * size : count);
  });
}

// Likewise, with `task(workers, index)` for each matrix.
void ForEachMatrix(const Call& call, double work, const auto& task) {
  ForEachGroup(call, work,
               [&](const Workers& workers, int64_t first, int64_t end) {
                 for (int64_t index = first; index < end; ++index)
                   task(workers, index);
               });
}

}  // namespace sgraph::kernels::lapack

#endif  // SGRAPH_CC_KERNELS_LAPACK_STACK_H_
