#include "cc/kernels/instruction_set.h"

namespace sgraph::kernels {

InstructionSet BestInstructionSet() {
  // Highway's own test is in its shared library, which nothing else needs.
  // These are the features that its AVX2 and AVX3 targets are compiled with.
  static const InstructionSet best = [] {
    if (!(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
          __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
          __builtin_cpu_supports("f16c") && __builtin_cpu_supports("aes") &&
          __builtin_cpu_supports("pclmul")))
      return InstructionSet::kSse2;
    return __builtin_cpu_supports("avx512f") &&
                   __builtin_cpu_supports("avx512cd") &&
                   __builtin_cpu_supports("avx512vl") &&
                   __builtin_cpu_supports("avx512dq") &&
                   __builtin_cpu_supports("avx512bw")
               ? InstructionSet::kAvx512
               : InstructionSet::kAvx2;
  }();
  return best;
}

}  // namespace sgraph::kernels
