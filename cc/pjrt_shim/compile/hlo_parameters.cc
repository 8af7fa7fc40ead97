#include "cc/pjrt_shim/compile/hlo_parameters.h"

#include <cstdint>
#include <stdexcept>
#include <utility>

#include "cc/pjrt_shim/base/error.h"

namespace sgraph {
namespace {

using Bytes = std::string_view;

// These throw std::out_of_range for what is malformed or missing.

Bytes Take(Bytes& bytes, uint64_t size) {
  return std::exchange(bytes, bytes.substr(size)).substr(0, size);
}

uint64_t TakeVarint(Bytes& bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const uint8_t byte = Take(bytes, 1)[0];
    value |= uint64_t{byte & 0x7fu} << shift;
    if (byte < 0x80) return value;
  }
  throw std::out_of_range("varint");
}

// The contents of each field of `message` that has this number.
std::vector<Bytes> Fields(Bytes message, uint64_t number) {
  enum WireType { kVarint = 0, kFixed64 = 1, kSized = 2 };
  std::vector<Bytes> found;
  while (!message.empty()) {
    const uint64_t tag = TakeVarint(message), type = tag & 7;
    Bytes contents = message;
    if (type == kVarint) {
      TakeVarint(message);
      contents.remove_suffix(message.size());
    } else {
      const uint64_t size = type == kSized     ? TakeVarint(message)
                            : type == kFixed64 ? 8
                                               : 4;
      contents = Take(message, size);
    }
    if (tag >> 3 == number) found.push_back(contents);
  }
  return found;
}

// Packed or not.
std::vector<int64_t> Integers(Bytes message, uint64_t number) {
  std::vector<int64_t> values;
  for (Bytes field : Fields(message, number)) {
    while (!field.empty()) values.push_back(TakeVarint(field));
  }
  return values;
}

// A zero is left out.
int64_t Integer(Bytes message, uint64_t number) {
  const std::vector<int64_t> values = Integers(message, number);
  return values.empty() ? 0 : values.back();
}

std::optional<TensorType> TypeOf(Bytes shape) try {
  const auto dtype = FromXlaElementType(Integer(shape, /*element_type*/ 2));
  return TensorType(dtype, Integers(shape, /*dimensions*/ 3));
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace

std::optional<std::vector<HloParameter>> ParseHloParameters(
    std::string_view module_with_config) try {
  const Bytes module = Fields(module_with_config, /*hlo_module*/ 1).at(0);
  const Bytes signature = Fields(module, /*host_program_shape*/ 4).at(0);
  std::vector<HloParameter> parameters;
  for (Bytes shape : Fields(signature, /*parameters*/ 1))
    parameters.push_back({TypeOf(shape)});
  for (Bytes aliases : Fields(module, /*input_output_alias*/ 8)) {
    for (Bytes alias : Fields(aliases, /*entries*/ 1))
      parameters.at(Integer(alias, /*parameter_number*/ 2)).is_aliased = true;
  }
  return parameters;
} catch (const std::out_of_range&) {
  return std::nullopt;
}

}  // namespace sgraph
