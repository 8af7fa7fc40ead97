#include "cc/pjrt_shim/bindings/host_array.h"

#include "cc/pjrt_shim/base/error.h"
#include "cc/pjrt_shim/bindings/embedded_python.h"
#include "cc/pjrt_shim/pjrt/client.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace sgraph::bindings {
namespace {

TEST(HostArray, IsArrayOfIsExact) {
  TensorType pair(DType::kF32, {2}), scalar(DType::kBF16, {});
  EXPECT_TRUE(IsArrayOf(Evaluate("numpy.ones(4, 'float32')[::-2]"), pair));
  EXPECT_TRUE(IsArrayOf(Evaluate("numpy.dtype('bfloat16').type(1)"), scalar));
  for (const char* other :
       {"numpy.ones(2, 'int32')", "numpy.ones(2, '>f4')",
        "numpy.ones((2, 1), 'float32')", "numpy.ma.ones(2, 'float32')",
        "[1.0, 2.0]", "numpy.float32(1)"}) {
    EXPECT_FALSE(IsArrayOf(Evaluate(other), pair)) << other;
  }
}

TEST(HostArray, AStridedArrayRoundTrips) {
  ASSERT_EQ(
      RunPython(
          "a = numpy.arange(60000, dtype='int64').reshape(200, 300).T[::-1]"),
      "");
  auto spec =
      std::make_shared<BufferSpec>(TensorType(DType::kI64, {300, 200}),
                                   nanobind::cast<Device>(Evaluate("device")));
  Globals()["b"] = Download(Upload(Evaluate("a"), spec));
  EXPECT_EQ(RunPython("assert (a == b).all() and b.flags.c_contiguous and "
                      "b.flags.writeable"),
            "");
}

TEST(HostArray, ACopyThatCannotFitIsAnError) {
  nanobind::object huge = Evaluate("numpy.broadcast_to(numpy.int8(0), 2**50)");
  auto spec =
      std::make_shared<BufferSpec>(TensorType(DType::kI8, {int64_t{1} << 50}),
                                   nanobind::cast<Device>(Evaluate("device")));
  EXPECT_THROW(Upload(huge, spec), Error);
}

}  // namespace
}  // namespace sgraph::bindings
