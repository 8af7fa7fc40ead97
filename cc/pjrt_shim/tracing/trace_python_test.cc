#include "cc/pjrt_shim/tracing/trace_python.h"

#include <thread>

#include "cc/pjrt_shim/base/error.h"
#include "cc/pjrt_shim/model.h"
#include "gtest/gtest.h"

namespace sgraph::testing {
namespace {

// Python does not free what it holds at exit.
extern "C" __attribute__((visibility("default"))) const char*
__asan_default_options() {
  return "detect_leaks=0";
}

using Floats = std::vector<float>;
const TensorType kPair(DType::kF32, {2});

TEST(TracePython, GivesAnArtifactThatRunsNatively) {
  const Model model(TracePython(R"(
import sgraph as sg
def energy(x):
    return (x**3).sum()
)",
                                "sg.grad(energy)", {kPair}));
  EXPECT_EQ(model.Run({Floats{1, 2}}).Read<float>(0), (Floats{3, 12}));
}

TEST(TracePython, TakesOptionsOnAnyThread) {
  std::jthread([] {
    const Model model(TracePython(
        "import sgraph as sg",
        "lambda x, on: sg.collectives.psum(x * on, sg.Axis('data', 2))",
        {kPair, {DType::kBool, {}}}, {.donate = {0}, .mesh = {{"data", 2}}}));
    EXPECT_EQ(model.signature().inputs[0].updated_by, 0u);
    auto results =
        model.RunReplicas({{Floats{1, 2}, true}, {Floats{10, 20}, true}});
    EXPECT_EQ(results[0].Read<float>(0), (Floats{11, 22}));
  });
}

TEST(TracePython, TurnsEveryExceptionIntoAnError) {
  const char* cases[][2] = {
      {"def f(x):\n  return x[5]", "return x[5]"},
      {"def f(", "SyntaxError"},
      {"raise SystemExit(3)", "SystemExit: 3"},
      {"\xff", "UnicodeDecodeError"},
      {"", "name 'f' is not defined"},
  };
  for (auto [source, expected] : cases) {
    try {
      TracePython(source, "f", {kPair});
      ADD_FAILURE() << source;
    } catch (const Error& error) {
      EXPECT_PRED_FORMAT2(::testing::IsSubstring, expected, error.what());
    }
  }
}

}  // namespace
}  // namespace sgraph::testing
