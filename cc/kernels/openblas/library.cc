#include "cc/kernels/openblas/library.h"

#include <dlfcn.h>

#include <new>
#include <string>

#include "cc/kernels/openblas/imports.h"
#include "cc/kernels/openblas/loader.h"
#include "cc/pjrt_shim/base/error.h"

namespace sgraph::kernels::openblas {

bool IsAvailable() {
  try {
    return Library();
  } catch (const Error&) {
    return false;
  } catch (const std::bad_alloc&) {
    return true;  // The run reports it, if it lasts.
  }
}

template <typename T>
Routine<T>::Routine(std::string_view real_name, std::string_view complex_name) {
  std::string symbol = "scipy_";
  symbol += (kIsComplex<T> ? "cz" : "sd")[std::is_same_v<Real<T>, double>];
  symbol += kIsComplex<T> ? complex_name : real_name;
  symbol += '_';
  symbol.copy(symbol_, sizeof symbol_ - 1);
  address_ = dlsym(Library(), symbol_);
  if (!address_) throw Error(ErrorCode::kPlugin, "OpenBLAS lacks " + symbol);
}

template <typename T>
void Routine<T>::Redirect(void* substitute) const {
  RedirectImport(Library(), symbol_, substitute);
}

template <typename T>
int32_t Routine<T>::Narrow(int64_t size) {
  if (-kMaxSize <= size && size <= kMaxSize) return size;
  throw Error(ErrorCode::kInvalidArgument,
              "expected sizes of 32 bits for OpenBLAS, got " +
                  std::to_string(size) + ". Set SGRAPH_KERNELS=off.");
}

template class Routine<float>;
template class Routine<double>;
template class Routine<std::complex<float>>;
template class Routine<std::complex<double>>;

}  // namespace sgraph::kernels::openblas
