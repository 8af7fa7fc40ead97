#include "cc/pjrt_shim/base/host_memory.h"

#include <sys/sysinfo.h>

#include <string>

#include "cc/pjrt_shim/base/error.h"

namespace sgraph {

void CheckFitsInHostMemory(uint64_t bytes) {
  static const uint64_t kInstalled = [] {
    struct sysinfo info;
    return sysinfo(&info) == 0
               ? (uint64_t{info.totalram} + info.totalswap) * info.mem_unit
               : UINT64_MAX;
  }();
  if (bytes <= kInstalled) return;
  throw Error(ErrorCode::kOutOfMemory, "out of memory: this needs " +
                                           std::to_string(bytes >> 20) +
                                           " MiB and the machine has " +
                                           std::to_string(kInstalled >> 20) +
                                           " MiB. Use smaller shapes.");
}

}  // namespace sgraph
