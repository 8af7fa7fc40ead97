#include "cc/pjrt_shim/base/printout.h"

#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <span>

namespace sgraph {
namespace {

template <typename T>
T Load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

// The shortest text that reads back as `value`.
template <typename T>
std::string Text(T value) {
  char text[32];
  return {text, std::to_chars(text, std::end(text), value).ptr};
}

template <typename T>
std::string ComplexText(const char* bytes) {
  std::string imaginary = Text(Load<T>(bytes + sizeof(T)));
  return Text(Load<T>(bytes)) + (imaginary[0] == '-' ? "" : "+") + imaginary +
         "j";
}

float FromHalf(uint16_t bits) {
  int exponent = (bits >> 10) & 31;
  float fraction = bits & 1023;
  float size = exponent == 31  ? (fraction ? NAN : INFINITY)
               : exponent == 0 ? std::ldexp(fraction, -24)
                               : std::ldexp(fraction + 1024, exponent - 25);
  return bits >> 15 ? -size : size;
}

std::string ElementText(DType dtype, const char* bytes) {
  switch (dtype) {
    case DType::kBool:
      return *bytes ? "True" : "False";
    case DType::kI8:
      return Text(Load<int8_t>(bytes));
    case DType::kI16:
      return Text(Load<int16_t>(bytes));
    case DType::kI32:
      return Text(Load<int32_t>(bytes));
    case DType::kI64:
      return Text(Load<int64_t>(bytes));
    case DType::kU8:
      return Text(Load<uint8_t>(bytes));
    case DType::kU16:
      return Text(Load<uint16_t>(bytes));
    case DType::kU32:
      return Text(Load<uint32_t>(bytes));
    case DType::kU64:
      return Text(Load<uint64_t>(bytes));
    case DType::kF16:
      return Text(FromHalf(Load<uint16_t>(bytes)));
    case DType::kBF16:
      return Text(std::bit_cast<float>(uint32_t{Load<uint16_t>(bytes)} << 16));
    case DType::kF32:
      return Text(Load<float>(bytes));
    case DType::kF64:
      return Text(Load<double>(bytes));
    case DType::kC64:
      return ComplexText<float>(bytes);
    case DType::kC128:
      return ComplexText<double>(bytes);
  }
  return "?";
}

// Advances `next` past the elements that it appends.
void Append(std::string& text, DType dtype, std::span<const int64_t> shape,
            const char*& next) {
  if (shape.empty()) {
    text += ElementText(dtype, next);
    next += ElementSize(dtype);
    return;
  }
  text += '[';
  for (int64_t i = 0; i < shape[0]; ++i) {
    if (i) text += ' ';
    Append(text, dtype, shape.subspan(1), next);
  }
  text += ']';
}

}  // namespace

std::string Printout::ToString() const {
  std::string text = label.empty() ? "" : label + ": ";
  if (data.empty()) return text + "[]";
  const char* next = data.data();
  Append(text, type.dtype(), type.shape(), next);
  return text;
}

}  // namespace sgraph
