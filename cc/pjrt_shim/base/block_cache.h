#ifndef SGRAPH_CC_PJRT_SHIM_BASE_BLOCK_CACHE_H_
#define SGRAPH_CC_PJRT_SHIM_BASE_BLOCK_CACHE_H_

#include <cstddef>

namespace sgraph {

// posix_memalign and free, which keep large blocks for the next run. The C
// library gives such blocks back to Linux, and the page faults of taking them
// again cost more than most programs that fill them.
//
// Every block is the C library's, so either free may release it. These never
// wait for another thread.
int AllocateCachedBlock(void** block, size_t alignment, size_t bytes) noexcept;
void FreeCachedBlock(void* block) noexcept;

// The most that free blocks keep. The oldest go first.
inline constexpr size_t kBlockCacheBytes = size_t{256} << 20;

}  // namespace sgraph

#endif  // SGRAPH_CC_PJRT_SHIM_BASE_BLOCK_CACHE_H_
