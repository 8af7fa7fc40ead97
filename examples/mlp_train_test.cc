#include "cc/pjrt_shim/testing/sample_artifacts.h"
#include "gtest/gtest.h"

namespace sgraph::testing {
namespace {

// mlp_export_test.py trains, and compares with Python.
TEST(MlpTrain, ExplainsAFolderThatIsNotMlpExports) {
  WriteTemporary("step.sgraph", Pack(Accumulator()));
  EXPECT_EQ(RunProgramUnderTest("."),
            "error: cannot read './images.npy': No such file or directory\n"
            "exit 1");
}

}  // namespace
}  // namespace sgraph::testing
