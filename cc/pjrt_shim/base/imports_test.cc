#include "cc/pjrt_shim/base/imports.h"

#include <dlfcn.h>

#include <cstdlib>

#include "gtest/gtest.h"

namespace sgraph {
namespace {

int calls = 0;

void* CountingNew(size_t bytes) {
  ++calls;
  return ::operator new(bytes);
}

TEST(ImportsTest, ReplacesAFunctionForOneLibrary) {
  void* plugin = dlopen(std::getenv("PJRT_PLUGIN"), RTLD_NOW | RTLD_LOCAL);
  ASSERT_TRUE(plugin);
  void* get_api = dlsym(plugin, "GetPjrtApi");
  void* counting = reinterpret_cast<void*>(CountingNew);
  EXPECT_FALSE(ReplaceImport(get_api, "no_such_function", counting));
  EXPECT_FALSE(ReplaceImport(&plugin, "_Znwm", counting));
  ASSERT_TRUE(ReplaceImport(get_api, "_Znwm", counting));
  delete new int;
  EXPECT_EQ(calls, 0);
  reinterpret_cast<const void* (*)()>(get_api)();
  EXPECT_GT(calls, 0);
}

}  // namespace
}  // namespace sgraph
