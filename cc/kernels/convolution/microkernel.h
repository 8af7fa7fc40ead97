#ifndef SGRAPH_CC_KERNELS_CONVOLUTION_MICROKERNEL_H_
#define SGRAPH_CC_KERNELS_CONVOLUTION_MICROKERNEL_H_

#include <cstdint>
#include <span>

#include "cc/kernels/instruction_set.h"

namespace sgraph::kernels::convolution {

// A matrix product whose left factor is given by offsets, and so is never
// stored. For each row i and each lane j:
//
//   result[i][j] = sum over k of input[rows[i] + terms[k] + j] * panel[k][j]
//
// With `broadcasts`, all lanes read the input of lane 0.
template <typename T>
struct IndirectProduct {
  const T* input;
  std::span<const int64_t> rows, terms;
  bool broadcasts;
  const T* panel;  // Aligned to a vector.
  int64_t width;   // The lanes that are read: 1, 2 or 4 vectors.
  T* result;
  const int64_t*
      result_rows;   // Their offsets. If null, they are `width` apart.
  int64_t lanes;     // Those that are stored.
  bool accumulates;  // Adds to the result.
};

template <typename T>
struct Microkernel {
  // Adds in blocks of at most 256 terms.
  void (*multiply)(const IndirectProduct<T>&);
  int64_t lanes;  // Of a vector.
  // The most that the registers allow a product that broadcasts. Others have 2.
  int64_t vectors;
};

// For float and double.
template <typename T>
Microkernel<T> MicrokernelFor(InstructionSet set);

}  // namespace sgraph::kernels::convolution

#endif  // SGRAPH_CC_KERNELS_CONVOLUTION_MICROKERNEL_H_
