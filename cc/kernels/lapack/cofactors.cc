#include "cc/kernels/lapack/cofactors.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "cc/kernels/lapack/long_product.h"
#include "cc/kernels/lapack/lu.h"
#include "cc/kernels/scratch.h"

namespace sgraph::kernels::lapack {
namespace {

// The determinant times the inverse. That is accurate even for a matrix that is
// nearly singular, since both come from the same factors. False if a pivot is
// zero, or the inverse leaves the range.
template <typename T>
bool ByInverse(const Workers& workers, const Matrix<T>& a,
               const Matrix<T>& out) {
  const int64_t n = a.rows;
  const Scratch<T> memory(n * n);
  const Scratch<int32_t> rows(n);
  const Matrix<T> lu = RowMajor(memory.data(), n, n);
  LongProduct<T> determinant;
  determinant.value = FactorLu(workers, a.Transposed(), lu, rows.data());
  for (int64_t i = 0; i < n; ++i) {
    if (!IsInRange(lu(i, i))) return false;
    determinant.Multiply(lu(i, i));
  }
  InvertLu(workers, lu, rows.data(), out);
  if (!AreModerate(out)) return false;
  Generate(workers, out, [&](int64_t i, int64_t j) {
    return T(determinant.Times(out(i, j)));
  });
  return true;
}

// Finds `left` and `right` with left a transpose(right) = diagonal. Complete
// pivoting keeps their elements small, and leaves any zero pivots to the end.
template <typename T>
class Diagonalization {
 public:
  explicit Diagonalization(const Matrix<T>& a)
      : n_(a.rows), a_(n_ * n_), left_(n_ * n_), right_(n_ * n_) {
    for (int64_t i = 0; i < n_; ++i) {
      for (int64_t j = 0; j < n_; ++j) a_[i * n_ + j] = a(i, j);
      left_[i * n_ + i] = right_[i * n_ + i] = 1;
    }
    for (int64_t k = 0; k < n_ && Pivot(k); ++k) Eliminate(k);
  }

  void WriteCofactors(const Matrix<T>& out) const {
    std::vector<LongProduct<T>> minors(n_, {sign_});
    for (int64_t k = 0; k < n_; ++k) {
      for (int64_t other = 0; other < n_; ++other)
        if (other != k) minors[k].Multiply(a_[other * n_ + other]);
    }
    std::vector<Wide> row(n_);
    for (int64_t i = 0; i < n_; ++i) {
      std::ranges::fill(row, 0);
      for (int64_t k = 0; k < n_; ++k) {
        if (minors[k].value == Wide(0)) continue;
        for (int64_t j = 0; j < n_; ++j)
          row[j] += minors[k].Times(left_[k * n_ + i] * right_[k * n_ + j]);
      }
      for (int64_t j = 0; j < n_; ++j) out(i, j) = T(row[j]);
    }
  }

 private:
  using Wide = InDouble<T>;

  void SwapRows(std::vector<Wide>& x, int64_t i, int64_t k) const {
    std::swap_ranges(&x[i * n_], &x[i * n_] + n_, &x[k * n_]);
  }

  void SubtractRow(std::vector<Wide>& x, int64_t i, Wide factor,
                   int64_t k) const {
    for (int64_t j = 0; j < n_; ++j) x[i * n_ + j] -= factor * x[k * n_ + j];
  }

  // False if only zeros are left.
  bool Pivot(int64_t k) {
    int64_t row = k, column = k;
    double largest = 0;
    for (int64_t i = k; i < n_; ++i) {
      for (int64_t j = k; j < n_; ++j) {
        if (LargerPart(a_[i * n_ + j]) <= largest) continue;
        largest = LargerPart(a_[i * n_ + j]);
        row = i;
        column = j;
      }
    }
    if (row != k) {
      SwapRows(a_, row, k);
      SwapRows(left_, row, k);
      sign_ = -sign_;
    }
    if (column != k) {
      for (int64_t i = k; i < n_; ++i)
        std::swap(a_[i * n_ + column], a_[i * n_ + k]);
      SwapRows(right_, column, k);
      sign_ = -sign_;
    }
    return largest > 0;
  }

  void Eliminate(int64_t k) {
    const Wide pivot = a_[k * n_ + k];
    for (int64_t i = k + 1; i < n_; ++i) {
      const Wide factor = a_[i * n_ + k] / pivot;
      SubtractRow(a_, i, factor, k);
      SubtractRow(left_, i, factor, k);
      SubtractRow(right_, i, a_[k * n_ + i] / pivot, k);
    }
  }

  const int64_t n_;
  std::vector<Wide> a_, left_, right_;
  double sign_ = 1;
};

template <typename T>
bool AreFinite(const Matrix<T>& a) {
  return std::all_of(a.data, a.data + a.size(), [](T x) {
    return std::isfinite(std::real(x)) && std::isfinite(std::imag(x));
  });
}

}  // namespace

template <typename T>
void Cofactors(const Workers& workers, const Matrix<T>& a,
               const Matrix<T>& out) {
  if (!AreModerate(a) && !AreFinite(a)) return Fill(out, T(NAN));
  if (!ByInverse(workers, a, out)) Diagonalization(a).WriteCofactors(out);
}

#define INSTANTIATE(T) \
  template void Cofactors(const Workers&, const Matrix<T>&, const Matrix<T>&);
SGRAPH_FOR_MATRIX_TYPES(INSTANTIATE)

}  // namespace sgraph::kernels::lapack
