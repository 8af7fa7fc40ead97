#ifndef SGRAPH_CC_KERNELS_FUSION_OPERATION_H_
#define SGRAPH_CC_KERNELS_FUSION_OPERATION_H_

#include <cstddef>
#include <cstdint>

namespace sgraph::kernels {

// Modules store the numbers; instructions.py has them too.
// A bool is an i32 that is 0 or 1.
enum class Operation {
  // These move values; program.h has their fields.
  kLoad = 0,
  kConstant,
  kSpread,
  kReduceRows,
  kStore,
  kStoreRowReduction,
  kStoreColumnReduction,
  kGather,
  // arithmetic.h
  kConvert = 16,
  kSelect,
  kAdd,
  kSubtract,
  kMultiply,
  kMaximum,
  kMinimum,
  kEqual,
  kNotEqual,
  kLess,
  kLessOrEqual,
  kAnd,
  kOr,
  kXor,
  kShiftLeft,
  kShiftRightLogical,
  kShiftRightArithmetic,
  kDivide,
  kSqrt,
  kFloor,
  kCeil,
  kRound,
  // elementary.h
  kExp = 64,
  kExpm1,
  kLog,
  kLog1p,
  kSin,
  kCos,
  kTan,
  kAsin,
  kAcos,
  kAtan,
  kSinh,
  kTanh,
  kAsinh,
  kAtanh,
  kPow,
  kAtan2,
};

// Elementwise loops take this many elements at a time, and have no remainder.
// So the memory of each value goes on for that many past its end.
constexpr int64_t kGranule = 32;

// A value's elements in one tile.
struct Source {
  const std::byte* data = nullptr;
  // Whether all are equal, in which case `data` has just one granule.
  bool is_uniform = false;

  template <typename T>
  const T* as() const {
    return reinterpret_cast<const T*>(data);
  }
  int64_t step() const { return is_uniform ? 0 : kGranule; }
};

// One operation on one dtype. The result may take the place of an operand that
// has its width and is not uniform.
struct Elementwise {
  // Null if there is no such operation.
  void (*run)(const Source* operands, void* result, int64_t count) = nullptr;
  // In bytes, and 0 for an operand that it does not have.
  int operand_widths[3] = {};
  int result_width = 0;
  // Its time, in that of additions.
  int cost = 1;
};

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_FUSION_OPERATION_H_
