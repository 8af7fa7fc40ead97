#include "cc/kernels/handler.h"

#include <string>
#include <utility>
#include <vector>

#include "cc/pjrt_shim/testing/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::testing {
namespace {

constexpr char kSort[] =
    R"(kernel = "sgraph.sort", keys = array<i64: 1>, sources = array<i64: 0>)";

// Gives an f32[3] to the handler, which compiling registers for each kernel.
std::vector<float> CallWith(const std::string& attributes) {
  static const Client client = CpuClient();
  Program program = {
      R"(func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
           %y = stablehlo.custom_call @sgraph.sort(%x)
               {api_version = 4 : i32, backend_config = {)" +
          attributes + R"(}} : (tensor<3xf32>) -> tensor<3xf32>
           return %y : tensor<3xf32>
         })",
      {{"x", TensorType(DType::kF32, {3})}}};
  program.facts = ModuleFacts{.foreign_calls = {"sgraph.sort"}};
  const Device device = client.devices()[0];
  const Buffer arguments[] = {Upload(device, {2, 3, 1})};
  return Download(Executable(device, program).Execute(arguments)[0]);
}

std::string FailureOf(const std::string& attributes) {
  try {
    CallWith(attributes);
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TEST(HandlerTest, RunsTheKernelThatIsNamedWithAnInstructionSetThatIsThere) {
  const std::vector<float> sorted = {1, 2, 3};
  EXPECT_EQ(CallWith(kSort), sorted);
  for (std::string widest : {"-5", "0", "99"}) {
    EXPECT_EQ(CallWith(kSort +
                       (", max_instruction_set = array<i64: " + widest + ">")),
              sorted);
  }
}

TEST(HandlerTest, ADamagedCallFailsTheRunAndSaysWhy) {
  const std::string sort = kSort;
  for (const auto& [attributes, message] :
       std::vector<std::pair<std::string, std::string>>{
           {"keys = array<i64: 1>", "a kernel: expected its name"},
           {"kernel = 1 : i64", "a kernel: expected its name"},
           {R"(kernel = "other")", "other: expected the name of a kernel"},
           {R"(kernel = "sgraph.sort")", "sgraph.sort: expected the attribute"},
           {sort + ", more = 1.5 : f32", "attributes that are arrays of i64"},
           {sort + ", max_instruction_set = array<i64: 0, 1>",
            "one integer"}}) {
    EXPECT_PRED_FORMAT2(::testing::IsSubstring, message, FailureOf(attributes));
  }
}

}  // namespace
}  // namespace sgraph::testing
