#include "cc/kernels/openblas/loader.h"

#include <dlfcn.h>
#include <link.h>
#include <sched.h>
#include <unistd.h>

#include <cstdlib>

#include "cc/pjrt_shim/base/error.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::openblas {
namespace {

int Threads(void* library) {
  return reinterpret_cast<int (*)()>(
      dlsym(library, "scipy_openblas_get_num_threads"))();
}

int Processors() {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  return CPU_COUNT(&allowed);
}

// Each of these runs in a new process, where the library is not open yet.
class LoaderDeathTest : public testing::Test {
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

TEST_F(LoaderDeathTest, StartsNoThreadsAndChangesNothingElse) {
  auto run = [] {
    setenv("OPENBLAS_NUM_THREADS", "2", 1);
    const int processors = Processors();
    _exit(Threads(Library()) == 1 && Processors() == processors &&
          getenv("OPENBLAS_NUM_THREADS") == std::string("2") &&
          !dlsym(RTLD_DEFAULT, "scipy_dgemm_"));
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(true), "");
}

TEST_F(LoaderDeathTest, SaysWhatItCannotOpen) {
  auto run = [] {
    SetPath("/missing/library.so");
    try {
      Library();
    } catch (const Error& error) {
      fputs(error.what(), stderr);
    }
    _exit(0);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "OpenBLAS.*/missing/library");
}

TEST_F(LoaderDeathTest, LeavesTheHostsOwnAlone) {
  // The new process inherits the path from this one.
  if (!getenv("HOSTS_OPENBLAS")) {
    link_map* file;
    dlinfo(Library(), RTLD_DI_LINKMAP, &file);
    setenv("HOSTS_OPENBLAS", file->l_name, 1);
  }
  auto run = [] {
    void* hosts = dlopen(getenv("HOSTS_OPENBLAS"), RTLD_NOW | RTLD_GLOBAL);
    const int threads = Threads(hosts);
    _exit(Library() != hosts && Threads(Library()) == 1 &&
          Threads(hosts) == threads);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(true), "");
}

}  // namespace
}  // namespace sgraph::kernels::openblas
