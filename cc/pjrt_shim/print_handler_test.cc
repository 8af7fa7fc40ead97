#include "cc/pjrt_shim/print_handler.h"

#include <stdexcept>

#include "cc/pjrt_shim/testing/test_support.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace sgraph {
namespace {

using ::testing::HasSubstr;

// Prints [1, 2, 3] with these lanes, of this type.
void RunPrint(const std::string& lanes, const std::string& type) {
  Program program{R"(func.func @main() -> tensor<i32> {
      %status = stablehlo.constant dense<0> : tensor<i32>
      %x = stablehlo.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
      %lanes = stablehlo.constant dense<)" +
                      lanes + "> : " + type + R"(
      %0 = stablehlo.custom_call @sgraph.print(%status, %lanes, %x)
          {api_version = 4 : i32, has_side_effect = true, backend_config = {label = "x"}}
          : (tensor<i32>, )" +
                      type + R"(, tensor<3xf32>) -> tensor<i32>
      return %0 : tensor<i32>
    })",
                  {}};
  Executable(testing::CpuClient().devices()[0], program, {})
      .Execute({})[0]
      .Wait();
}

TEST(PrintHandler, WritesToStdoutByDefault) {
  SetPrintSink(nullptr);
  ::testing::internal::CaptureStdout();
  RunPrint("true", "tensor<i1>");
  EXPECT_EQ(::testing::internal::GetCapturedStdout(), "x: [1 2 3]\n");
  EXPECT_TRUE(AnyProgramPrints());
}

TEST(PrintHandler, GivesActiveLanesToTheSink) {
  std::vector<std::string> lines;
  SetPrintSink(
      [&](Printout printout) { lines.push_back(printout.ToString()); });
  RunPrint("[true, false, true]", "tensor<3xi1>");
  EXPECT_THAT(lines, ::testing::ElementsAre("x (lane 0): 1", "x (lane 2): 3"));
}

TEST(PrintHandler, TurnsFaultsIntoErrors) {
  SetPrintSink([](Printout) { throw std::runtime_error("disk full"); });
  EXPECT_THAT(testing::ErrorFrom(ErrorCode::kBackend,
                                 [] { RunPrint("true", "tensor<i1>"); }),
              HasSubstr("print: disk full"));
  EXPECT_THAT(testing::ErrorFrom(ErrorCode::kBackend,
                                 [] { RunPrint("true", "tensor<4xi1>"); }),
              HasSubstr("do not fit"));
}

}  // namespace
}  // namespace sgraph
