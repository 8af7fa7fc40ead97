#ifndef SGRAPH_CC_KERNELS_INSTRUCTION_SET_H_
#define SGRAPH_CC_KERNELS_INSTRUCTION_SET_H_

namespace sgraph::kernels {

// Those that each SIMD kernel is compiled for. Modules store the numbers.
enum class InstructionSet { kSse2 = 0, kAvx2 = 1, kAvx512 = 2 };

// The widest that this machine has. It has all before that one too.
InstructionSet BestInstructionSet();

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_INSTRUCTION_SET_H_
