#ifndef SGRAPH_CC_KERNELS_FUSION_PROGRAM_H_
#define SGRAPH_CC_KERNELS_FUSION_PROGRAM_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "cc/kernels/call.h"
#include "cc/kernels/fusion/gathered_rows.h"
#include "cc/kernels/fusion/operation.h"
#include "cc/kernels/fusion/reducer.h"
#include "cc/kernels/fusion/repeat.h"
#include "cc/kernels/fusion/view.h"

namespace sgraph::kernels {

// One instruction, checked. It gives a value, which has its number, or stores.
struct Instruction {
  Operation operation;
  int inputs[3] = {-1, -1, -1};
  // Whether it works on one element for each row, and not for each position.
  bool is_per_row = false;
  int width = 0;  // Of its value's elements, in bytes; 0 if it has no value.
  // Whether all that use its value can take a uniform Source.
  bool may_be_uniform = true;
  // The result that it writes. An elementwise one may write for a later kStore.
  const Array* result = nullptr;

  Elementwise elementwise = {};
  Reducer reducer = {};
  Repeat repeat = nullptr;
  View view = {};
  GatheredRows gathered = {};
  int64_t bits = 0;
};

// A fusion: elementwise operations and reductions over `batch` matrices.
//
// The attribute `shape` is (batch, rows, columns). The attribute `program` has
// six numbers for each instruction: its operation, a dtype, and these fields.
//
//   kLoad                  operand, is per row, where its view is in `views`
//   kConstant              bits, is per row
//   kSpread                a value per row, to repeat along its row
//   kReduceRows            value, reduction, factors; gives a value per row
//   kStore                 value, result
//   kStoreRowReduction     value, reduction, factors, result
//   kStoreColumnReduction  value, reduction, 0, result
//   kGather                the operands that are a table and its rows' indices
//   kConvert               value, its dtype
//   others                 their operands
//
// In the attribute `views`, each has its offset, its rank, and then a size and
// a stride for each axis.
struct FusionProgram {
  static constexpr size_t kMaxInstructions = 4096;

  // Throws Error unless running it would keep within the call's arrays.
  explicit FusionProgram(const Call& call);

  int64_t batch, rows, columns;
  std::vector<Instruction> instructions;
};

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_FUSION_PROGRAM_H_
