#include "cc/pjrt_shim/base/imports.h"

#include <dlfcn.h>

#include <cstdlib>

#include "gtest/gtest.h"
#include "xla/pjrt/c/pjrt_c_api.h"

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
  // The plugin allocates an error, for arguments of the wrong size.
  const PJRT_Api* api = reinterpret_cast<const PJRT_Api* (*)()>(get_api)();
  PJRT_Client_Destroy_Args wrong = {};
  PJRT_Error_Destroy_Args error = {PJRT_Error_Destroy_Args_STRUCT_SIZE, nullptr,
                                   api->PJRT_Client_Destroy(&wrong)};
  api->PJRT_Error_Destroy(&error);
  EXPECT_GT(calls, 0);
}

}  // namespace
}  // namespace sgraph
