#include "cc/pjrt_shim/formats/manifest.h"

#include "cc/pjrt_shim/base/error.h"
#include "gtest/gtest.h"

namespace sgraph {
namespace {

const std::string kStart = R"({"format": "sgraph.artifact",
  "constants": [{"dtype": "f32", "shape": [17]}], )";
const std::string kSignature = R"(
  "name": "f[[", "deterministic": false, "mesh": [{"name": "a", "size": 3}],
  "inputs": [{"name": "x", "dtype": "i64", "shape": [], "donated": true,
              "updated_by": 0, "bounds": [-1, 7]}],
  "outputs": [{"name": "y", "dtype": "i64", "shape": [], "dims": []}], )";
const std::string kValid =
    kStart + R"("version": 2, "entries": [{)" + kSignature + R"(
  "trees": "t", "graph": "g", "later": 1, "modules": [{
    "target": "cpu", "member": "m", "constants": [0], "has_loops": true,
    "foreign_calls": ["k"], "xla_flags": {"a": "b", "c": 1, "d": 0.5}}]}]})";

std::string Problem(const std::string& from, const std::string& to) try {
  Manifest::Parse(
      std::string(kValid).replace(kValid.find(from), from.size(), to));
  return "";
} catch (const Error& error) {
  return error.what();
}

TEST(Manifest, Parses) {
  const Manifest manifest = Manifest::Parse(kValid);
  EXPECT_EQ(manifest.constant_offsets.at(1), 128u);
  const Entry& entry = manifest.Find("f[[");
  EXPECT_EQ(entry.num_replicas(), 3u);
  EXPECT_EQ(entry.inputs.at(0).bounds->second, 7);
  const ModuleFacts facts = entry.modules.at(0).facts.value();
  EXPECT_TRUE(facts.has_loops && facts.foreign_calls.at(0) == "k");
  EXPECT_TRUE(
      facts.xla_flags ==
      (XlaFlags{{"a", std::string("b")}, {"c", int64_t{1}}, {"d", 0.5}}));
}

TEST(Manifest, MigratesVersion1) {
  const Manifest manifest = Manifest::Parse(
      kStart + kSignature + R"("version": 1, "module_constants": [0]})");
  const StoredModule& module = manifest.Find().modules.at(0);
  EXPECT_EQ(module.target + " " + module.member, "portable module.mlir");
  EXPECT_FALSE(module.facts || module.failures || module.constants.empty());
}

TEST(Manifest, SaysWhatIsWrong) {
  std::string many = "[0";
  for (size_t i = 0; i < Manifest::kMaxValues; ++i) many += ",0";
  const std::string cases[][3] = {
      {": 2,", ": 3,", "newer SGraph"},
      {": 2,", R"(: 2, "requires": ["x"],)", "'x', which needs a newer"},
      {"}]}]}", R"(}]}, {"name": "f[[", "requires": ["x"]}]})", "no other"},
      {"\"entries\"", R"("entries": [], "x")", "at least one entry"},
      {"\"modules\"", R"("modules": [], "x")", "at least one module"},
      {"s\": []", R"(s": ["n"])", "as many dims as axes"},
      {"0.5", "null", "xla_flags.d"},
      {"sgraph.", "other.", "not an SGraph artifact"},
      {"3}", "0}", "manifest.entries[0].mesh[0].size"},
      {"[17]", "[1.5]", "constants[0].shape[0]"},
      {"[17]", "[4611686018427387904]", "2^56"},
      {"by\": 0", "by\": 1", "updated_by"},
      {"true", "false", "a donated input"},
      {"[0]", "[1]", "modules[0].constants[0]"},
      {"[0]", std::string(20, '['), "levels deep"},
      {"[0]", many + "]", "values"},
      {"]}", "", "a JSON object"},
  };
  for (const auto& [from, to, expected] : cases)
    EXPECT_NE(Problem(from, to).find(expected), std::string::npos) << expected;
}

}  // namespace
}  // namespace sgraph
