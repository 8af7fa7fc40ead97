#include "cc/kernels/openblas/library.h"

#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <thread>
#include <vector>

#include "cc/pjrt_shim/base/error.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::openblas {
namespace {

using enum Op;

template <typename T>
void CheckProduct() {
  const T a[] = {1, 2, 3, 0, 4, 5, 6, 0}, b[] = {1, 0, 2, 0, 1, 1};
  std::vector<T> c(4, T(NAN));
  Gemm<T>(kNone, kTranspose, 2, 2, 3, 1, a, 4, b, 3, 0, c.data(), 2);
  EXPECT_EQ(c, (std::vector<T>{7, 5, 16, 11}));
  Gemm<T>(kNone, kNone, 2, 2, 0, 1, a, 0, b, 2, 0, c.data(), 2);
  EXPECT_EQ(c, std::vector<T>(4));
}

// Too large for OpenBLAS to do without a buffer.
bool SquaresOnes() {
  constexpr int n = 128;
  const std::vector<double> ones(n * n, 1);
  std::vector<double> c(n * n);
  Gemm(kNone, kNone, n, n, n, 1.0, ones.data(), n, ones.data(), n, 0.0,
       c.data(), n);
  return c == std::vector<double>(n * n, n);
}

void LimitMemory(rlim_t spare) {
  rlim_t pages;
  std::ifstream("/proc/self/statm") >> pages;
  const rlimit limit = {pages * getpagesize() + spare, RLIM_INFINITY};
  setrlimit(RLIMIT_AS, &limit);
}

TEST(LibraryTest, MultipliesInEachType) {
  ASSERT_TRUE(IsAvailable());
  CheckProduct<float>();
  CheckProduct<double>();
  CheckProduct<std::complex<float>>();
  CheckProduct<std::complex<double>>();
}

TEST(LibraryTest, RefusesLargeSizesAndUnknownRoutines) {
  float x = 1;
  EXPECT_THROW(
      Gemm(kNone, kNone, 1, 1, 1, x, &x, kMaxSize + 1, &x, 1, x, &x, 1), Error);
  EXPECT_THROW(Routine<float>("unknown"), Error);
}

TEST(LibraryTest, ServesMoreThreadsThanItHasBuffers) {
  std::vector<std::jthread> threads;
  for (int i = 0; i < 2 * kMaxCalls; ++i)
    threads.emplace_back([] { EXPECT_TRUE(SquaresOnes()); });
}

TEST(LibraryTest, ThrowsWithoutMemoryAndThenGoesOn) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  auto run = [] {
    int failures = 0;
    // First there is no room to start, and then none for a buffer.
    for (int stage = 0; stage < 2; ++stage) {
      LimitMemory(kBufferBytes * 3 / 4);
      try {
        SquaresOnes();
      } catch (const std::bad_alloc&) {
        ++failures;
      }
      LimitMemory(8 * kBufferBytes);
      IsAvailable();
    }
    // Once it is reserved, a buffer needs no more room.
    {
      const Reservation reservation;
    }
    LimitMemory(kBufferBytes / 2);
    _exit(SquaresOnes() ? 10 + failures : 0);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(12), "");
}

}  // namespace
}  // namespace sgraph::kernels::openblas
