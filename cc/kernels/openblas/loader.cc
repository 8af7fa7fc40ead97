#include "cc/kernels/openblas/loader.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <future>
#include <mutex>
#include <new>
#include <system_error>
#include <utility>

#include "cc/kernels/openblas/buffers.h"
#include "cc/pjrt_shim/base/error.h"
#include "cc/pjrt_shim/base/installed_file.h"

// Only Bazel has runfiles.
#ifndef SGRAPH_OPENBLAS_RUNFILE
#define SGRAPH_OPENBLAS_RUNFILE "libscipy_openblas.so"
#endif

// Null unless the process runs under a sanitizer.
extern "C" __attribute__((weak)) void __sanitizer_print_stack_trace();

namespace sgraph::kernels::openblas {
namespace {

// Its own size, and the buffer that it takes as it starts.
constexpr size_t kBytesToStart = 2 * kBufferBytes;

std::mutex path_mutex;
std::string* given_path = nullptr;

std::string Path() {
  std::lock_guard lock(path_mutex);
  return given_path ? *given_path : FindInstalledFile(SGRAPH_OPENBLAS_RUNFILE);
}

[[noreturn]] void Fail(const std::string& why) {
  throw Error(ErrorCode::kPlugin, "cannot open OpenBLAS: " + why);
}

// The path of a copy in memory, which the dynamic linker takes for another
// library. It stays open, so that no other file gets that path.
std::string CopyOf(const std::string& path) {
  const int original = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int copy = memfd_create("sgraph_openblas", MFD_CLOEXEC);
  ssize_t copied;
  do {
    copied = sendfile(copy, original, nullptr, 1 << 30);
  } while (copied > 0);
  close(original);
  if (copied == 0) return "/proc/self/fd/" + std::to_string(copy);
  close(copy);
  Fail("cannot copy " + path);
}

// As it starts, OpenBLAS makes a thread for each other processor that the
// calling thread may use. Its only setting against that is in the environment,
// which other libraries and child processes read too.
void* OpenOnOneProcessor(const std::string& path) {
  cpu_set_t one[8] = {};
  CPU_SET_S(sched_getcpu(), sizeof one, one);
  if (sched_setaffinity(0, sizeof one, one) != 0)
    Fail("cannot keep it from starting threads");
  // It ends the process if it finds no memory.
  munmap(MapOrThrow(kBytesToStart), kBytesToStart);
  // It must call its own routines, not those of a BLAS that the host has.
  // Sanitizers refuse that flag.
  const int own_first = __sanitizer_print_stack_trace ? 0 : RTLD_DEEPBIND;
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | own_first);
  if (!library) Fail(dlerror());
  return library;
}

void* Open() {
  std::string path = Path();
  if (path.empty()) Fail("expected libscipy_openblas.so beside " + OwnFile());
  if (void* in_use = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD)) {
    dlclose(in_use);
    static const std::string& copy = *new std::string(CopyOf(path));
    path = copy;
  }
  try {
    void* library =
        std::async(std::launch::async, OpenOnOneProcessor, path).get();
    ServeBuffersOf(library);
    return library;
  } catch (const std::system_error&) {
    throw std::bad_alloc();  // There was no room for a thread.
  }
}

}  // namespace

void SetPath(std::string path) {
  std::lock_guard lock(path_mutex);
  // Never destroyed: a program may still be running at exit.
  delete std::exchange(given_path, new std::string(std::move(path)));
}

void* Library() {
  static void* const library = Open();
  return library;
}

}  // namespace sgraph::kernels::openblas
