#ifndef SGRAPH_CC_PJRT_SHIM_FORMATS_MANIFEST_H_
#define SGRAPH_CC_PJRT_SHIM_FORMATS_MANIFEST_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cc/pjrt_shim/base/tensor_type.h"
#include "cc/pjrt_shim/compile/module_facts.h"

namespace sgraph {

struct Input {
  std::string name;  // Its path in Python: "params['w']".
  TensorType type;
  bool donated = false;
  // For state: the output that is its next value.
  std::optional<size_t> updated_by = {};
  // For an i64[] that stands for a Python int: its inclusive range.
  std::optional<std::pair<int64_t, int64_t>> bounds = {};
  // Empty, or for each axis its name if it is bucketed, and else "".
  std::vector<std::string> dims = {};
};

struct Output {
  std::string name;  // "result[0]['w']"
  TensorType type;
  std::vector<std::string> dims = {};  // As in Input.
};

struct MeshAxis {
  std::string name;
  int64_t size;
};

// An entry's graph, lowered for one target.
struct StoredModule {
  static constexpr std::string_view kPortable = "portable";

  std::string target;  // That, or a platform such as "cpu".
  std::string member;  // It holds the StableHLO.
  // Those of the manifest that follow the inputs as its parameters.
  std::vector<size_t> constants;
  std::optional<std::vector<std::string>> failures;  // As in Program.
  std::optional<ModuleFacts> facts;                  // None in version 1.
  // It stands in for the module before it if a host asks for deterministic
  // code.
  bool only_deterministic;
  // A feature of a newer SGraph that it requires. Then only `target` is set.
  std::string unknown_feature;
};

// One of an artifact's functions.
struct Entry {
  size_t num_replicas() const;

  std::string name;
  std::vector<MeshAxis> mesh;
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  bool deterministic;
  // The members that only Python reads.
  std::string trees_member, graph_member;
  std::vector<StoredModule> modules;
  // A feature of a newer SGraph that it requires. Then only `name` is set.
  std::string unknown_feature;
};

// An artifact's description of itself; docs/artifacts.md has the format.
struct Manifest {
  static constexpr int kVersion = 2;
  static constexpr size_t kMaxBytes = size_t{16} << 20;
  static constexpr size_t kMaxValues = size_t{1} << 21;
  static constexpr size_t kMaxNesting = 16;
  static constexpr size_t kMaxItems = 100'000;  // In each list.
  static constexpr size_t kMaxRank = 64;
  static constexpr int64_t kMaxReplicas = int64_t{1} << 20;
  static constexpr uint64_t kAlignment = 64;

  // Throws Error (kFormat) if `json` is malformed, newer or beyond a limit.
  // That of version 1 becomes one entry with one portable module.
  static Manifest Parse(std::string_view json);

  // The entry of this name; without one, the only entry. Throws Error if there
  // is none, or if it needs a newer SGraph.
  const Entry& Find(std::string_view name = "") const;

  int version;
  std::vector<Entry> entries;
  std::vector<TensorType> constants;
  // Where each constant starts in constants.bin, then that member's size.
  std::vector<uint64_t> constant_offsets;
};

}  // namespace sgraph

#endif  // SGRAPH_CC_PJRT_SHIM_FORMATS_MANIFEST_H_
