#include "cc/kernels/openblas/buffers.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <mutex>
#include <new>
#include <span>
#include <string_view>
#include <thread>

#include "cc/pjrt_shim/base/error.h"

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

// Where `library` keeps the address of a function that it imports, or null.
void** ImportSlot(const link_map& library, std::string_view function) {
  auto entry = [&](Elf64_Sxword tag) -> Elf64_Xword {
    const Elf64_Dyn* found = library.l_ld;
    while (found->d_tag != DT_NULL && found->d_tag != tag) ++found;
    return found->d_un.d_val;
  };
  // Either flag would have made the slots read-only.
  if (entry(DT_FLAGS) & DF_BIND_NOW || entry(DT_FLAGS_1) & DF_1_NOW)
    return nullptr;
  const auto* symbols = reinterpret_cast<const Elf64_Sym*>(entry(DT_SYMTAB));
  const auto* names = reinterpret_cast<const char*>(entry(DT_STRTAB));
  const std::span imports(reinterpret_cast<const Elf64_Rela*>(entry(DT_JMPREL)),
                          entry(DT_PLTRELSZ) / sizeof(Elf64_Rela));
  for (const Elf64_Rela& each : imports) {
    if (names + symbols[ELF64_R_SYM(each.r_info)].st_name == function)
      return reinterpret_cast<void**>(library.l_addr + each.r_offset);
  }
  return nullptr;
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

}  // namespace

void* MapOrThrow(size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return memory;
}

void ServeBuffersOf(void* library) {
  link_map* file = nullptr;
  size_t module = 0;
  dlinfo(library, RTLD_DI_LINKMAP, &file);
  dlinfo(library, RTLD_DI_TLS_MODID, &module);
  void** slot = file ? ImportSlot(*file, "mmap") : nullptr;
  if (!slot) {
    throw Error(ErrorCode::kPlugin,
                "expected the OpenBLAS that comes with SGraph, got another");
  }
  *slot = reinterpret_cast<void*>(MapForOpenblas);
  thread_local_module = module;
}

Reservation::Reservation() {
  AllocateThreadLocals();
  for (int others = calls;;) {
    if (others < mapped) {
      if (calls.compare_exchange_weak(others, others + 1)) return;
      continue;
    }
    if (others < kMaxCalls) {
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

Reservation::~Reservation() { --calls; }

}  // namespace sgraph::kernels::openblas
