#ifndef SGRAPH_CC_KERNELS_CALL_H_
#define SGRAPH_CC_KERNELS_CALL_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "cc/kernels/instruction_set.h"
#include "cc/kernels/workers.h"
#include "cc/pjrt_shim/base/tensor_type.h"

namespace sgraph::kernels {

// Dense and row-major, and aligned only to its element type.
struct Array {
  DType dtype;
  std::span<const int64_t> shape;
  void* data;

  size_t rank() const { return shape.size(); }
  int64_t size() const;
  template <typename T>
  T* as() const {
    return static_cast<T*>(data);
  }
};

struct Attribute {
  std::string_view name;
  std::span<const int64_t> values;
};

// One run of a kernel. It may come from a damaged artifact, so a kernel checks
// all that it relies on. The accessors throw Error for what is not there.
struct Call {
  std::vector<Array> operands = {};
  std::vector<Array> results = {};
  std::vector<Attribute> attributes = {};
  InstructionSet instruction_set = BestInstructionSet();
  Workers workers = {};

  const Array& operand(size_t index) const;
  const Array& result(size_t index) const;
  std::span<const int64_t> Ints(std::string_view name) const;
  int64_t Int(std::string_view name) const;
};

struct Kernel {
  // The foreign call that it serves. Artifacts store the name, so a kernel
  // whose operands or attributes change their meaning needs a new one.
  std::string_view name;
  void (*run)(const Call&);
  // Null if it needs no library that may be missing.
  bool (*is_available)() = nullptr;
};

[[noreturn]] void FailExpectation(std::string_view expected);

// Throws Error unless `holds`.
inline void Expect(bool holds, std::string_view expected) {
  if (!holds) FailExpectation(expected);
}

}  // namespace sgraph::kernels

#endif  // SGRAPH_CC_KERNELS_CALL_H_
