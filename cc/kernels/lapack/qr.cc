#include "cc/kernels/lapack/qr.h"

#include <cmath>
#include <limits>

#include "cc/kernels/lapack/reflectors.h"

namespace sgraph::kernels::lapack {
namespace {

constexpr int64_t kLoopRows = 16, kLoopElements = 256;

// Applies I - scale v adjoint(v), for the vector below a(j, j) with 1 on top.
template <typename T>
void Reflect(const Matrix<T> a, int64_t j, T scale, const Matrix<T> c) {
  for (int64_t k = 0; k < c.columns; ++k) {
    T weight = c(j, k);
    for (int64_t i = j + 1; i < a.rows; ++i) weight += Conj(a(i, j)) * c(i, k);
    weight *= scale;
    c(j, k) -= weight;
    for (int64_t i = j + 1; i < a.rows; ++i) c(i, k) -= weight * a(i, j);
  }
}

// False if a square is out of range, which LAPACK copes with.
template <typename T>
bool ByLoops(const Matrix<T>& given, const Matrix<T>& q, const Matrix<T>& r) {
  Real<T> memory[2 * kLoopElements];
  const Matrix<T> a =
      ColumnMajor(reinterpret_cast<T*>(memory), given.rows, given.columns);
  T scales[kLoopRows];
  Copy(given, a);
  for (int64_t j = 0; j < r.rows; ++j) {
    const InDouble<T> head = a(j, j);
    double square = Squared(head);
    bool is_done = std::imag(head) == 0;
    for (int64_t i = j + 1; i < a.rows; ++i) {
      square += Squared(InDouble<T>(a(i, j)));
      is_done &= a(i, j) == T(0);
    }
    scales[j] = 0;
    if (is_done) continue;
    if (!(square > 1e-60 && square < 1e60)) return false;
    const double beta = -std::copysign(std::sqrt(square), std::real(head));
    const T factor = T(1.0 / (head - beta));
    scales[j] = T((beta - head) / beta);
    a(j, j) = beta;
    for (int64_t i = j + 1; i < a.rows; ++i) a(i, j) *= factor;
    Reflect(a, j, Conj(scales[j]), a.Columns(j + 1, a.columns - j - 1));
  }
  Generate(r, [&](int64_t i, int64_t j) { return j < i ? T(0) : a(i, j); });
  if (q.columns == 0) return true;
  SetIdentity(q);
  for (int64_t j = r.rows - 1; j >= 0; --j)
    Reflect(a, j, scales[j], q.Columns(j, q.columns - j));
  return true;
}

}  // namespace

template <typename T>
void FactorQr(const Workers& workers, const Matrix<T>& a, const Matrix<T>& q,
              const Matrix<T>& r) {
  if (a.rows <= kLoopRows && a.size() <= kLoopElements && ByLoops(a, q, r))
    return;
  const Workspace<T> work(a.rows, a.columns);
  Copy(workers, a, work);
  const auto scale = [](const Matrix<T>& x, Real<T> factor) {
    Generate(x, [&](int64_t i, int64_t j) { return x(i, j) * factor; });
  };
  const bool is_moderate = AreModerate(work);
  if (!is_moderate) scale(work, 0x1p-20);
  const Reflectors<T> reflectors(workers, work, r);
  if (!is_moderate) scale(r, 0x1p20);
  reflectors.Form(q);
}

#define INSTANTIATE(T)                                                       \
  template void FactorQr(const Workers&, const Matrix<T>&, const Matrix<T>&, \
                         const Matrix<T>&);
SGRAPH_FOR_MATRIX_TYPES(INSTANTIATE)

}  // namespace sgraph::kernels::lapack
