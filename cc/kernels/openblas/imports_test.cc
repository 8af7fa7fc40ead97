#include "cc/kernels/openblas/imports.h"

#include <dlfcn.h>

#include "cc/kernels/openblas/library.h"
#include "cc/kernels/openblas/loader.h"
#include "cc/pjrt_shim/base/error.h"
#include "gtest/gtest.h"

namespace sgraph::kernels::openblas {
namespace {

double Twelve() { return 12; }

TEST(ImportsTest, RedirectsOnlyTheLibrarysOwnCalls) {
  void* const original = dlsym(Library(), "scipy_dnrm2_");
  RedirectImport(Library(), "scipy_dnrm2_", reinterpret_cast<void*>(Twelve));
  EXPECT_EQ(dlsym(Library(), "scipy_dnrm2_"), original);
  double head = 5, tail = 1, scale;
  Routine<double>("larfg")(2, &head, &tail, 1, &scale);
  EXPECT_DOUBLE_EQ(head, -13);
  EXPECT_THROW(RedirectImport(Library(), "unknown", original), Error);
}

}  // namespace
}  // namespace sgraph::kernels::openblas
