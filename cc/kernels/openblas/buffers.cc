#include "cc/kernels/openblas/buffers.h"

#include <dlfcn.h>
#include <sys/mman.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <new>
#include <thread>

#include "cc/kernels/openblas/imports.h"

// From the ELF ABI: the address for a module's number and an offset.
extern "C" void* __tls_get_addr(size_t module_and_offset[2]);

namespace sgraph::kernels::openblas {
namespace {

// Its thread-local variables take 140 KiB, and malloc may ask for 1 MiB more.
constexpr size_t kThreadLocalBytes = size_t{2} << 20;

std::atomic<int> calls = 0;
std::atomic<int> mapped = 0;  // At least `calls`, once those have started.
std::atomic<size_t> thread_local_module = 0;

std::mutex mutex;
void* buffers[kMaxCalls];
int served = 0;

void* MapForOpenblas(void* address, size_t bytes, int protection, int flags,
                     int file, off_t offset) {
  std::lock_guard lock(mutex);
  if (!address && bytes == kBufferBytes && served < mapped)
    return buffers[served++];
  return mmap(address, bytes, protection, flags, file, offset);
}

// The dynamic linker allocates them at their first use, and aborts on failure.
void AllocateThreadLocals() {
  thread_local bool has_them = false;
  size_t first[2] = {thread_local_module, 0};
  if (has_them || first[0] == 0) return;
  std::lock_guard lock(mutex);
  munmap(MapOrThrow(kThreadLocalBytes), kThreadLocalBytes);
  has_them = __tls_get_addr(first);
}

// Waits for a free one, but maps another if there are fewer than `most`.
void TakeBuffer(int most) {
  for (int others = calls;;) {
    if (others < mapped) {
      if (calls.compare_exchange_weak(others, others + 1)) return;
      continue;
    }
    if (others < most) {
      std::lock_guard lock(mutex);
      if (others == mapped) {
        buffers[others] = MapOrThrow(kBufferBytes);
        ++mapped;
      }
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
    others = calls;
  }
}

}  // namespace

void* MapOrThrow(size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return memory;
}

void ServeBuffersOf(void* library) {
  RedirectImport(library, "mmap", reinterpret_cast<void*>(MapForOpenblas));
  size_t module = 0;
  dlinfo(library, RTLD_DI_TLS_MODID, &module);
  thread_local_module = module;
}

Reservation::Reservation() {
  AllocateThreadLocals();
  TakeBuffer(kMaxCalls);
}

Reservation::~Reservation() { --calls; }

Reservation::Pause::Pause() { --calls; }

Reservation::Pause::~Pause() {
  try {
    TakeBuffer(kMaxCalls);
  } catch (const std::bad_alloc&) {
    TakeBuffer(0);  // It had one before, so one will become free.
  }
}

}  // namespace sgraph::kernels::openblas
