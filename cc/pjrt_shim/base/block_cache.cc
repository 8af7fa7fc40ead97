#include "cc/pjrt_shim/base/block_cache.h"

#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <mutex>

namespace sgraph {
namespace {

constexpr size_t kSmallestBlock = 64 << 10, kMostBlocks = 512;
constexpr size_t kAlignment = 64, kPage = 4096;
// From this size a block is sure to hold a huge page.
constexpr size_t kHugeBlock = 4 << 20;

struct Block {
  void* data;
  size_t bytes;
};

// It has no destructor, since threads may still free blocks at exit.
class Cache {
 public:
  void* Take(size_t bytes) {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    // The newest is the likeliest to be in the processor's cache.
    for (size_t i = lock ? count_ : 0; i-- > 0;) {
      if (blocks_[i].bytes >= bytes && blocks_[i].bytes - bytes <= bytes / 8)
        return Remove(i);
    }
    return nullptr;
  }

  bool Keep(Block block) {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) return false;
    while (count_ == kMostBlocks || bytes_ + block.bytes > kBlockCacheBytes)
      std::free(Remove(0));
    blocks_[count_++] = block;
    bytes_ += block.bytes;
    return true;
  }

  void Clear() {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    while (lock && count_ > 0) std::free(Remove(count_ - 1));
  }

 private:
  void* Remove(size_t index) {
    const Block block = blocks_[index];
    std::copy(blocks_ + index + 1, blocks_ + count_, blocks_ + index);
    --count_;
    bytes_ -= block.bytes;
    return block.data;
  }

  std::mutex mutex_;
  Block blocks_[kMostBlocks] = {};  // The oldest first.
  size_t count_ = 0, bytes_ = 0;
};

constinit Cache cache;

void AskForHugePages(void* block, size_t bytes) {
  const auto start = reinterpret_cast<uintptr_t>(block);
  madvise(reinterpret_cast<void*>(start - start % kPage), bytes + start % kPage,
          MADV_HUGEPAGE);
}

}  // namespace

int AllocateCachedBlock(void** block, size_t alignment, size_t bytes) noexcept {
  if (bytes < kSmallestBlock || alignment > kAlignment)
    return posix_memalign(block, alignment, bytes);
  if ((*block = cache.Take(bytes))) return 0;
  // Where memory may run short, none is held back.
  if (bytes > kBlockCacheBytes) cache.Clear();
  if (posix_memalign(block, kAlignment, bytes) != 0) {
    cache.Clear();
    if (const int error = posix_memalign(block, kAlignment, bytes))
      return error;
  }
  if (bytes >= kHugeBlock) AskForHugePages(*block, bytes);
  return 0;
}

void FreeCachedBlock(void* block) noexcept {
  if (reinterpret_cast<uintptr_t>(block) % kAlignment == 0) {
    const size_t bytes = malloc_usable_size(block);
    if (bytes >= kSmallestBlock && bytes <= kBlockCacheBytes &&
        cache.Keep({block, bytes}))
      return;
  }
  std::free(block);
}

}  // namespace sgraph
