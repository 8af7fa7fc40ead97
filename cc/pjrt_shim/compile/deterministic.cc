#include "cc/pjrt_shim/compile/deterministic.h"

#include <string>

namespace sgraph {

void MakeDeterministic(const Client& client, XlaFlags& flags) {
  if (!client.is_cpu()) {
    flags.try_emplace("xla_gpu_deterministic_ops", true);
    return;
  }
  // XNNPACK's products would not depend on the number of threads, as Eigen's
  // do, but they can be wrong: see compiled_module.cc.
  const XlaFlags fixed = {
      {"xla_cpu_max_isa", std::string("AVX2")},
      {"xla_cpu_prefer_vector_width", int64_t{256}},
      {"xla_cpu_enable_platform_dependent_math", false},
      {"xla_cpu_enable_fast_math", false},
      // It cuts loops by the number of cores, which moves their scalar ends.
      {kDisabledPasses, std::string("cpu-parallel-task-assigner")},
  };
  AddDefaults(flags, fixed);
}

}  // namespace sgraph
