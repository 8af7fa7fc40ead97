#include "cc/kernels/openblas/buffers.h"

#include <dlfcn.h>

#include <chrono>
#include <future>
#include <list>

#include "cc/pjrt_shim/base/error.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::openblas {
namespace {

TEST(BuffersTest, AReservationWaitsForAPlaceInTheTable) {
  std::list<Reservation> all(kMaxCalls);
  auto late = std::async(std::launch::async, [] { Reservation one_more; });
  EXPECT_EQ(late.wait_for(std::chrono::milliseconds(20)),
            std::future_status::timeout);
  all.pop_back();
  late.get();
}

TEST(BuffersTest, APausedReservationIsFreeForOthers) {
  std::list<Reservation> all(kMaxCalls);
  const Reservation::Pause pause;
  auto other = std::async(std::launch::async, [] { Reservation borrowed; });
  EXPECT_EQ(other.wait_for(std::chrono::seconds(20)),
            std::future_status::ready);
}

TEST(BuffersTest, ThrowsForTooMuchMemory) {
  EXPECT_THROW(MapOrThrow(size_t{1} << 60), std::bad_alloc);
}

TEST(BuffersTest, RefusesAnotherLibrary) {
  EXPECT_THROW(ServeBuffersOf(dlopen("libm.so.6", RTLD_NOW)), Error);
}

}  // namespace
}  // namespace sgraph::kernels::openblas
