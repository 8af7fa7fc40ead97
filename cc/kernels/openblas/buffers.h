#ifndef SGRAPH_CC_KERNELS_OPENBLAS_BUFFERS_H_
#define SGRAPH_CC_KERNELS_OPENBLAS_BUFFERS_H_

#include <cstddef>

// A running routine of OpenBLAS holds one buffer from a table of fixed size.
// OpenBLAS maps a buffer when it first needs it, and ends the process if that
// fails or the table is full. So buffers are mapped here, before the call.
namespace sgraph::kernels::openblas {

inline constexpr size_t kBufferBytes = size_t{32} << 20;
// The table has 128 places, of which OpenBLAS keeps one.
inline constexpr int kMaxCalls = 120;

// Untouched memory. Throws std::bad_alloc.
void* MapOrThrow(size_t bytes);

// Makes the opened `library` take its buffers from those mapped here. Throws
// Error if it is not built as the pinned one is.
void ServeBuffersOf(void* library);

// While it lives, this thread may call one routine at a time. It waits while
// kMaxCalls others live, and throws std::bad_alloc if there is no memory.
class Reservation {
 public:
  Reservation();
  ~Reservation();
  Reservation(const Reservation&) = delete;

  // While it lives, others may have this thread's reservation.
  struct Pause {
    Pause();
    ~Pause();
  };
};

}  // namespace sgraph::kernels::openblas

#endif  // SGRAPH_CC_KERNELS_OPENBLAS_BUFFERS_H_
