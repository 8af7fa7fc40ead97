#ifndef SGRAPH_CC_KERNELS_OPENBLAS_LIBRARY_H_
#define SGRAPH_CC_KERNELS_OPENBLAS_LIBRARY_H_

#include <algorithm>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>
#include <type_traits>

#include "cc/kernels/openblas/buffers.h"

// OpenBLAS, which the first use opens. T is float, double, or std::complex of
// either. A routine runs on the calling thread alone, and any number of threads
// may call at once. It throws std::bad_alloc if there is no memory, and Error
// if the library is missing or a size is above kMaxSize.
namespace sgraph::kernels::openblas {

inline constexpr int64_t kMaxSize = std::numeric_limits<int32_t>::max();

// For Kernel::is_available.
bool IsAvailable();

template <typename T>
using Real = decltype(std::abs(T()));
template <typename T>
inline constexpr bool kIsComplex = !std::is_same_v<T, Real<T>>;

// A routine of BLAS or LAPACK, with the arguments that Fortran documents, so
// matrices are column-major. Options are chars and sizes are int64_t; they and
// scalars are given by value. Keep it in a static variable.
template <typename T>
class Routine {
 public:
  // Names lack the letter for T, as "gemm" does.
  explicit Routine(std::string_view name) : Routine(name, name) {}
  Routine(std::string_view real_name, std::string_view complex_name);

  template <typename... Arguments>
  void operator()(Arguments... arguments) const {
    const Reservation reservation;
    Unreserved(arguments...);
  }

  // Makes LAPACK call `substitute` in place of this routine. It gets each
  // argument by address.
  void Redirect(void* substitute) const;

  // For a substitute, which runs under its caller's reservation.
  template <typename... Arguments>
  void Unreserved(Arguments... arguments) const {
    Run(Narrow(arguments)...);
  }

 private:
  static int32_t Narrow(int64_t size);
  static auto Narrow(auto other) { return other; }
  static const void* Address(const auto& value) {
    if constexpr (std::is_pointer_v<std::remove_cvref_t<decltype(value)>>) {
      return value;
    } else {
      return &value;
    }
  }

  void Run(const auto&... arguments) const {
    // Fortran takes the length of each option last. None has more than four.
    using Function = void (*)(decltype(Address(arguments))..., size_t, size_t,
                              size_t, size_t);
    reinterpret_cast<Function>(address_)(Address(arguments)..., 1, 1, 1, 1);
  }

  char symbol_[24] = {};
  void* address_;
};

// What a routine does to a matrix before it uses it.
enum class Op : char { kNone = 'N', kTranspose = 'T', kAdjoint = 'C' };

// c = alpha op_a(a) op_b(b) + beta c, for row-major matrices whose rows are
// `*_stride` elements apart. c is m by n, and is not read if beta is 0.
template <typename T>
void Gemm(Op op_a, Op op_b, int64_t m, int64_t n, int64_t k, T alpha,
          const T* a, int64_t a_stride, const T* b, int64_t b_stride, T beta,
          T* c, int64_t c_stride) {
  static const Routine<T> gemm("gemm");
  if (m == 0 || n == 0) return;
  // In column-major order each is its transpose, so the factors change places.
  gemm(op_b, op_a, n, m, k, alpha, b, std::max<int64_t>(b_stride, 1), a,
       std::max<int64_t>(a_stride, 1), beta, c, c_stride);
}

}  // namespace sgraph::kernels::openblas

#endif  // SGRAPH_CC_KERNELS_OPENBLAS_LIBRARY_H_
