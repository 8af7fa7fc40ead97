#include "cc/pjrt_shim/pjrt/ffi_extension.h"

#include <dlfcn.h>

#include <cstdlib>

#include "cc/pjrt_shim/testing/test_support.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "xla/ffi/api/ffi.h"

namespace sgraph {
namespace {

namespace ffi = xla::ffi;

ffi::Error Seven(ffi::ResultBufferR1<ffi::F32> out) {
  out->typed_data()[0] = 7;
  return ffi::Error::Success();
}

XLA_FFI_DEFINE_HANDLER(kSeven, Seven,
                       ffi::Ffi::Bind().Ret<ffi::BufferR1<ffi::F32>>());

TEST(RegisterCpuHandler, ServesCustomCalls) {
  EXPECT_FALSE(HasCpuHandler(testing::CpuPlugin(), "seven"));
  for (int i = 0; i < 2; ++i)
    RegisterCpuHandler(testing::CpuPlugin(), "seven", kSeven);
  Program program{R"(func.func @main() -> tensor<1xf32> {
      %0 = stablehlo.custom_call @seven() {api_version = 4 : i32, backend_config = {}} : () -> tensor<1xf32>
      return %0 : tensor<1xf32>
    })",
                  {}};
  program.facts = ModuleFacts{.foreign_calls = {"seven"}};
  Executable executable(testing::CpuClient().devices()[0], program, {});
  EXPECT_THAT(testing::Download(executable.Execute({})[0]),
              ::testing::ElementsAre(7));
}

TEST(RegisterCpuHandler, ExplainsAPluginWithoutTheExtension) {
  void* library = dlopen(std::getenv("PJRT_PLUGIN"), RTLD_NOW);
  static PJRT_Api api =
      *reinterpret_cast<const PJRT_Api* (*)()>(dlsym(library, "GetPjrtApi"))();
  api.extension_start = nullptr;
  Plugin plugin = Plugin::FromApi(&api, "bare");
  EXPECT_THAT(
      testing::ErrorFrom(ErrorCode::kPlugin,
                         [&] { RegisterCpuHandler(plugin, "seven", kSeven); }),
      ::testing::HasSubstr("calls seven, but the plugin has no FFI"));
}

}  // namespace
}  // namespace sgraph
