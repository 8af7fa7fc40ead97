#include "cc/pjrt_shim/formats/artifact.h"

#include <cstring>

#include "cc/pjrt_shim/base/error.h"
#include "cc/pjrt_shim/testing/sample_artifacts.h"
#include "cc/pjrt_shim/testing/test_support.h"
#include "gtest/gtest.h"

namespace sgraph {
namespace {

// tests/artifact_samples_test.py says what they compute.
class Sample : public ::testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Versions, Sample, ::testing::Values(1, 2));

TEST_P(Sample, RunsOnBuffersThatOutliveItsArtifact) {
  const Device device = testing::CpuClient().devices()[0];
  std::vector<Buffer> arguments = {testing::Upload(device, {1, 2}),
                                   testing::Upload(device, {3, 4})};
  const Executable executable = [&] {
    const Artifact artifact = Artifact::Read(
        "tests/samples/version_" + std::to_string(GetParam()) + ".sgraph");
    const Entry& entry = artifact.manifest().Find("step");
    const StoredModule& module = artifact.BestModule(entry, device.client());
    EXPECT_EQ(entry.inputs.at(0).name, "state.total");
    EXPECT_THROW(artifact.Compile(entry, module, {}), Error);
    for (Buffer& constant : artifact.Constants(module, device))
      arguments.push_back(constant);
    return artifact.Compile(entry, module, {device});
  }();
  EXPECT_EQ(testing::Download(executable.Execute(arguments).at(0)),
            (std::vector<float>{4957, 4960}));
}

TEST(Artifact, RefusesAManifestThatMisstatesTheParameters) {
  const char* lies[][2] = {
      {R"([2], "donated": false)", R"([3], "donated": false)"},
      {R"(true, "updated_by": 0)", "false"},
      {R"(constants": [0])", R"(constants": [])"},
      {R"(constants": [0])", R"(constants": [0, 0])"}};
  const Device device = testing::CpuClient().devices()[0];
  for (auto [truth, lie] : lies) {
    testing::Members members = testing::Accumulator();
    std::string& manifest = members[0].second;
    manifest.replace(manifest.find(truth), std::strlen(truth), lie);
    const Artifact artifact =
        Artifact::FromBytes(testing::Bytes(testing::Pack(members)));
    const Entry& entry = artifact.manifest().Find();
    EXPECT_PRED_FORMAT2(::testing::IsSubstring, "its parameters do not fit",
                        testing::ErrorFrom(ErrorCode::kFormat, [&] {
                          artifact.Compile(entry, entry.modules[0], {device});
                        }));
  }
}

TEST(Artifact, NeedsEachMemberThatItNamesOnce) {
  const testing::Members whole = testing::Accumulator();
  for (size_t i = 1; i < whole.size(); ++i) {
    testing::Members fewer = whole, more = whole;
    fewer.erase(fewer.begin() + i);
    more.push_back(whole[i]);
    for (const auto& members : {fewer, more}) {
      EXPECT_THROW(Artifact::FromBytes(testing::Bytes(testing::Pack(members))),
                   Error);
    }
  }
}

TEST(Artifact, TellsFailuresApart) {
  EXPECT_EQ(testing::ErrorFrom(ErrorCode::kMissingFile,
                               [] { Artifact::Read("none"); }),
            "cannot read 'none': No such file or directory");
  EXPECT_TRUE(testing::ErrorFrom(ErrorCode::kFormat, [] {
                Artifact::FromBytes({});
              }).starts_with("cannot load the artifact: it is not an SGraph"));
}

}  // namespace
}  // namespace sgraph
