#include "cc/pjrt_shim/base/block_cache.h"

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>

#include "gtest/gtest.h"

namespace sgraph {
namespace {

void* Allocate(size_t bytes, size_t alignment = 64) {
  void* block = nullptr;
  EXPECT_EQ(AllocateCachedBlock(&block, alignment, bytes), 0);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(block) % alignment, 0u);
  return block;
}

TEST(BlockCacheTest, ReusesABlockOfAboutTheSameSize) {
  void* first = Allocate(40 << 20);
  static_cast<char*>(first)[1 << 20] = 7;
  FreeCachedBlock(first);
  for (size_t other : {20 << 20, 41 << 20}) {
    void* block = Allocate(other);
    EXPECT_NE(block, first);
    std::free(block);
  }
  void* again = Allocate(39 << 20);
  EXPECT_EQ(again, first);
  EXPECT_EQ(static_cast<char*>(again)[1 << 20], 7);
  std::free(again);
}

TEST(BlockCacheTest, KeepsNoMoreThanItsLimit) {
  constexpr size_t kBytes = kBlockCacheBytes / 3 - (1 << 20);
  std::vector<char*> blocks(5);
  for (char*& block : blocks)
    (block = static_cast<char*>(Allocate(kBytes)))[1 << 20] = 7;
  for (char* block : blocks) FreeCachedBlock(block);
  int kept = 0;
  for (char*& block : blocks)
    kept += (block = static_cast<char*>(Allocate(kBytes)))[1 << 20] == 7;
  EXPECT_EQ(kept, 3);
  for (char* block : blocks) std::free(block);
}

TEST(BlockCacheTest, IsOtherwiseLikeTheCLibrary) {
  FreeCachedBlock(nullptr);
  FreeCachedBlock(std::malloc(1 << 20));
  FreeCachedBlock(Allocate(100));
  FreeCachedBlock(Allocate(1 << 20, 4096));
  void* block;
  EXPECT_EQ(AllocateCachedBlock(&block, 64, size_t{1} << 60), ENOMEM);
}

TEST(BlockCacheTest, NeverGivesOneBlockToTwoThreads) {
  std::vector<std::jthread> threads;
  for (char mark = 0; mark < 4; ++mark) {
    threads.emplace_back([mark] {
      for (int round = 0; round < 2000; ++round) {
        auto* block = static_cast<volatile char*>(Allocate(70'000));
        *block = mark;
        std::this_thread::yield();
        EXPECT_EQ(*block, mark);
        FreeCachedBlock(const_cast<char*>(block));
      }
    });
  }
}

}  // namespace
}  // namespace sgraph
