// With one process. The Python tests start more.

#include "cc/pjrt_shim/distributed/collective_handler.h"

#include "cc/pjrt_shim/distributed/job.h"
#include "cc/pjrt_shim/testing/test_support.h"
#include "gtest/gtest.h"

namespace sgraph::testing {
namespace {

std::vector<float> Apply(const std::string& op, const std::string& ranks) {
  Program program{R"(func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
      %status = stablehlo.constant dense<0> : tensor<i32>
      %0:2 = stablehlo.custom_call @sgraph.mpi(%status, %x) {
        api_version = 4 : i32, backend_config = {width = 1 : i64, op = ")" +
                      op + "\", ranks = array<i64: " + ranks + R"(>}
      } : (tensor<i32>, tensor<2xf32>) -> (tensor<i32>, tensor<2xf32>)
      return %0#1 : tensor<2xf32>
    })",
                  {{"x", TensorType(DType::kF32, {2})}}};
  static const Device device = CpuClient().devices()[0];
  Buffer x = Upload(device, {1, 2});
  return Download(Executable(device, program).Execute({&x, 1})[0]);
}

bool FailsWith(const char* text, const char* op, const char* ranks) {
  return ErrorFrom(ErrorCode::kBackend, [&] { Apply(op, ranks); }).find(text) !=
         std::string::npos;
}

TEST(CollectiveHandler, CommunicatesOnlyWhatFits) {
  distributed::RegisterCollectives(CpuPlugin());
  EXPECT_TRUE(FailsWith("has joined", "sum", "0"));
  distributed::Job::Join(MPI_LIBRARY);
  for (const char* op : {"sum", "all_gather", "reduce_scatter", "all_to_all"})
    EXPECT_TRUE(Apply(op, "0") == std::vector<float>({1, 2})) << op;
  EXPECT_TRUE(Apply("permute", "0, 0") == std::vector<float>({1, 2}));
  EXPECT_TRUE(Apply("permute", "1, 2") == std::vector<float>({0, 0}));
  EXPECT_TRUE(FailsWith("signed integers", "max", "0"));
  EXPECT_TRUE(FailsWith("a group for every process", "sum", "1"));
  EXPECT_TRUE(FailsWith("name of a collective", "product", "0"));
}

}  // namespace
}  // namespace sgraph::testing
