#include "cc/kernels/call.h"

#include <string>

#include "cc/pjrt_shim/base/error.h"

namespace sgraph::kernels {

int64_t Array::size() const {
  // Unsigned, since the axes before an empty one may have any product.
  uint64_t count = 1;
  for (int64_t length : shape) count *= length;
  return count;
}

const Array& Call::operand(size_t index) const {
  Expect(index < operands.size(), "more operands");
  return operands[index];
}

const Array& Call::result(size_t index) const {
  Expect(index < results.size(), "more results");
  return results[index];
}

std::span<const int64_t> Call::Ints(std::string_view name) const {
  for (const Attribute& attribute : attributes) {
    if (attribute.name == name) return attribute.values;
  }
  FailExpectation("the attribute " + std::string(name));
}

int64_t Call::Int(std::string_view name) const {
  const std::span<const int64_t> values = Ints(name);
  if (values.size() != 1)
    FailExpectation("one integer for " + std::string(name));
  return values[0];
}

void FailExpectation(std::string_view expected) {
  throw Error(ErrorCode::kInvalidArgument, "expected " + std::string(expected));
}

}  // namespace sgraph::kernels
