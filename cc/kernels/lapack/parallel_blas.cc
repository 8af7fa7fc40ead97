#include "cc/kernels/lapack/parallel_blas.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "cc/kernels/lapack/blas.h"
#include "cc/kernels/lapack/matrix.h"
#include "cc/kernels/lapack/pieces.h"
#include "cc/kernels/lapack/vector_products.h"
#include "cc/kernels/openblas/buffers.h"
#include "cc/kernels/openblas/library.h"

namespace sgraph::kernels::lapack {
namespace {

using openblas::Routine;
using Option = const char*;
using Size = const int32_t*;

// Null outside WithParallelBlas.
thread_local const Workers* current = nullptr;

// False, having done nothing, if the call is to stay whole.
bool Split(const Pieces& pieces, const auto& task) {
  if (!current || pieces.count() < 2) return false;
  // LAPACK holds no buffer here, and those that it waits for need one.
  const openblas::Reservation::Pause pause;
  pieces.ForEach(*current, task);
  return true;
}

// What LAPACK calls in place of each routine.
template <typename T>
struct Substitutes {
  static void Gemm(Option op_a, Option op_b, Size m, Size n, Size k,
                   const T* alpha, const T* a, Size lda, const T* b, Size ldb,
                   const T* beta, T* c, Size ldc) {
    const Routine<T>& gemm = Get().gemm;
    const bool by_rows = *m > *n;
    const Pieces pieces(std::max(*m, *n), kProductWork<T> * *m * *n * *k, 192);
    if (Split(pieces, [&](int64_t first, int64_t count) {
          const int64_t i = by_rows ? first : 0, j = by_rows ? 0 : first;
          gemm(op_a, op_b, by_rows ? count : *m, by_rows ? *n : count, k, alpha,
               a + (*op_a == 'N' ? i : i * *lda), lda,
               b + (*op_b == 'N' ? j * *ldb : j), ldb, beta, c + i + j * *ldc,
               ldc);
        }))
      return;
    gemm.Unreserved(op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
  }

  static void Gemv(Option op, Size m, Size n, const T* alpha, const T* a,
                   Size lda, const T* x, Size x_step, const T* beta, T* y,
                   Size y_step) {
    const Routine<T>& gemv = Get().gemv;
    const bool by_rows = *op == 'N';
    const Pieces pieces(by_rows ? *m : *n, kElementWork<T> * *m * *n, 512);
    if (*y_step > 0 && Split(pieces, [&](int64_t first, int64_t count) {
          gemv(op, by_rows ? count : *m, by_rows ? *n : count, alpha,
               a + (by_rows ? first : first * *lda), lda, x, x_step, beta,
               y + first * *y_step, y_step);
        }))
      return;
    gemv.Unreserved(op, m, n, alpha, a, lda, x, x_step, beta, y, y_step);
  }

  static void Her2k(Option triangle, Option op, Size n, Size k, const T* alpha,
                    T* a, Size lda, T* b, Size ldb, const Real<T>* beta, T* c,
                    Size ldc) {
    const Routine<T>& her2k = Get().her2k;
    const Matrix<T> left = {a, *n, *k, 1, *lda}, right = {b, *n, *k, 1, *ldb};
    const Pieces pieces(*n, kProductWork<T> * *n * *n * *k, 48);
    if (*triangle == 'L' && *op == 'N' &&
        Split(pieces, [&](int64_t first, int64_t count) {
          T* const corner = c + first + first * *ldc;
          her2k(triangle, op, count, k, alpha, a + first, lda, b + first, ldb,
                beta, corner, ldc);
          const int64_t end = first + count;
          const Matrix<T> below = {corner + count, *n - end, count, 1, *ldc};
          Multiply<T>(*alpha, left.RowsFrom(end),
                      Adjoint(right.Rows(first, count)), *beta, below);
          Multiply<T>(Conj(*alpha), right.RowsFrom(end),
                      Adjoint(left.Rows(first, count)), 1, below);
        }))
      return;
    her2k.Unreserved(triangle, op, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
  }

  static void Hemv(Option triangle, Size size, const T* alpha, T* a, Size lda,
                   const T* x, Size x_step, const T* beta, T* y, Size y_step) {
    if (!current || *triangle != 'L' || *x_step != 1 || *y_step != 1 ||
        *beta != T(0))
      return Get().hemv.Unreserved(triangle, size, alpha, a, lda, x, x_step,
                                   beta, y, y_step);
    const int64_t n = *size,
                  count = Pieces(n, kElementWork<T> * n * n, 256).count();
    const Matrix<T> whole = {a, n, n, 1, *lda};
    // The pieces have equal areas.
    const auto start = [&](int64_t piece) {
      return n - static_cast<int64_t>(n * std::sqrt(1 - 1.0 * piece / count));
    };
    const Workspace<T> others(n, std::max<int64_t>(count - 1, 0));
    current->ForEach(count, [&](int64_t piece, int) {
      const int64_t first = start(piece), width = start(piece + 1) - first;
      T* const sum = piece == 0 ? y : &others(first, piece - 1);
      std::fill_n(sum, n - first, T(0));
      VectorProducts<T>::Best().add_hermitian(
          whole.Block(first, first, n - first, width), x + first, sum);
    });
    for (int64_t piece = 1; piece < count; ++piece) {
      const T* const sum = &others(0, piece - 1);
      for (int64_t i = start(piece); i < n; ++i) y[i] += sum[i];
    }
    if (const T factor = *alpha; factor != T(1))
      for (int64_t i = 0; i < n; ++i) y[i] *= factor;
  }

  static const Substitutes& Get() {
    static const Substitutes routines;
    return routines;
  }

  static void Install() {
    Get().gemm.Redirect(reinterpret_cast<void*>(Gemm));
    Get().gemv.Redirect(reinterpret_cast<void*>(Gemv));
    Get().her2k.Redirect(reinterpret_cast<void*>(Her2k));
    Get().hemv.Redirect(reinterpret_cast<void*>(Hemv));
  }

  Routine<T> gemm{"gemm"}, gemv{"gemv"}, her2k{"syr2k", "her2k"},
      hemv{"symv", "hemv"};
};

}  // namespace

void WithParallelBlas(const Workers& workers,
                      const std::function<void()>& call) {
#define INSTALL(T) Substitutes<T>::Install();
  [[maybe_unused]] static const bool are_installed = [] {
    SGRAPH_FOR_MATRIX_TYPES(INSTALL)
    return true;
  }();
  struct Scope {
    const Workers* outer;
    ~Scope() { current = outer; }
  } scope{std::exchange(current, &workers)};
  call();
}

}  // namespace sgraph::kernels::lapack
