#include "cc/pjrt_shim/base/tensor_type.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "cc/pjrt_shim/base/error.h"

namespace sgraph {
namespace {

struct DTypeInfo {
  DType dtype;
  std::string_view name;
  size_t size;
};

constexpr DTypeInfo kDTypes[] = {
    {DType::kBool, "bool", 1},  {DType::kI8, "i8", 1},
    {DType::kI16, "i16", 2},    {DType::kI32, "i32", 4},
    {DType::kI64, "i64", 8},    {DType::kU8, "u8", 1},
    {DType::kU16, "u16", 2},    {DType::kU32, "u32", 4},
    {DType::kU64, "u64", 8},    {DType::kF16, "f16", 2},
    {DType::kBF16, "bf16", 2},  {DType::kF32, "f32", 4},
    {DType::kF64, "f64", 8},    {DType::kC64, "c64", 8},
    {DType::kC128, "c128", 16},
};

const DTypeInfo& Info(DType dtype) {
  for (const DTypeInfo& info : kDTypes) {
    if (info.dtype == dtype) return info;
  }
  throw Error(ErrorCode::kInvalidArgument,
              "unsupported PJRT element type " +
                  std::to_string(static_cast<int>(dtype)));
}

}  // namespace

std::string_view DTypeName(DType dtype) { return Info(dtype).name; }

size_t ElementSize(DType dtype) { return Info(dtype).size; }

DType ParseDType(std::string_view name) {
  for (const DTypeInfo& info : kDTypes) {
    if (info.name == name) return info.dtype;
  }
  throw Error(
      ErrorCode::kInvalidArgument,
      "expected a dtype name such as f32, got '" + std::string(name) + "'");
}

DType FromXlaElementType(int64_t number) {
  // PJRT numbers them alike up to f64.
  if (number > 0 && number <= static_cast<int>(DType::kF64))
    return static_cast<DType>(number);
  if (number == 15) return DType::kC64;
  if (number == 16) return DType::kBF16;
  if (number == 18) return DType::kC128;
  throw Error(ErrorCode::kInvalidArgument,
              "unsupported XLA element type " + std::to_string(number));
}

bool AreCanonicalBools(std::span<const std::byte> bools) {
  // By words, which is several times faster than by bytes.
  uint64_t bits = 0, word;
  for (; bools.size() >= sizeof word; bools = bools.subspan(sizeof word)) {
    std::memcpy(&word, bools.data(), sizeof word);
    bits |= word;
  }
  for (std::byte flag : bools) bits |= static_cast<uint8_t>(flag);
  return (bits & ~uint64_t{0x0101010101010101}) == 0;
}

void CanonicalizeBools(std::span<std::byte> bools) {
  if (AreCanonicalBools(bools)) return;
  for (std::byte& flag : bools) flag = std::byte(flag != std::byte(0));
}

TensorType::TensorType(DType dtype, std::vector<int64_t> shape)
    : dtype_(dtype), shape_(std::move(shape)), bytes_(ElementSize(dtype)) {
  // An empty array's other dimensions count too: strides multiply them.
  for (int64_t size : shape_) {
    if (size < 0 ||
        __builtin_mul_overflow(bytes_, std::max<int64_t>(size, 1), &bytes_) ||
        bytes_ > kMaxBytes) {
      throw Error(
          ErrorCode::kInvalidArgument,
          "expected non-negative dimensions and at most 2^56 bytes, got " +
              ToString());
    }
  }
  if (std::ranges::count(shape_, 0)) bytes_ = 0;
}

std::string TensorType::ToString() const {
  std::string text = std::string(DTypeName(dtype_)) + "[";
  for (size_t i = 0; i < shape_.size(); ++i) {
    text += (i ? "," : "") + std::to_string(shape_[i]);
  }
  return text + "]";
}

}  // namespace sgraph
