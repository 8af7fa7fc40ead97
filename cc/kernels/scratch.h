#ifndef SGRAPH_CC_KERNELS_SCRATCH_H_
#define SGRAPH_CC_KERNELS_SCRATCH_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>

#include "cc/pjrt_shim/base/host_memory.h"

namespace sgraph::kernels {

// Uninitialized working memory that starts on a cache line. If there is none,
// the constructor throws, and so the run fails as out of memory.
template <typename T>
class Scratch {
 public:
  Scratch() = default;
  explicit Scratch(size_t count) {
    if (count > PTRDIFF_MAX / sizeof(T)) throw std::bad_alloc();
    CheckFitsInHostMemory(count * sizeof(T));
    // An aligned allocation fragments glibc's heap, which then faults pages in.
    memory_.reset(new std::byte[count * sizeof(T) + kCacheLine]);
  }

  T* data() const {
    const auto address = reinterpret_cast<uintptr_t>(memory_.get());
    return reinterpret_cast<T*>(memory_.get() + -address % kCacheLine);
  }
  T& operator[](size_t index) const { return data()[index]; }

 private:
  static constexpr size_t kCacheLine = 64;
  std::unique_ptr<std::byte[]> memory_;
};

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_SCRATCH_H_
