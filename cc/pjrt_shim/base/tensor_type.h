#ifndef SGRAPH_CC_PJRT_SHIM_BASE_TENSOR_TYPE_H_
#define SGRAPH_CC_PJRT_SHIM_BASE_TENSOR_TYPE_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "xla/pjrt/c/pjrt_c_api.h"

namespace sgraph {

enum class DType {
  kBool = PJRT_Buffer_Type_PRED,
  kI8 = PJRT_Buffer_Type_S8,
  kI16 = PJRT_Buffer_Type_S16,
  kI32 = PJRT_Buffer_Type_S32,
  kI64 = PJRT_Buffer_Type_S64,
  kU8 = PJRT_Buffer_Type_U8,
  kU16 = PJRT_Buffer_Type_U16,
  kU32 = PJRT_Buffer_Type_U32,
  kU64 = PJRT_Buffer_Type_U64,
  kF16 = PJRT_Buffer_Type_F16,
  kBF16 = PJRT_Buffer_Type_BF16,
  kF32 = PJRT_Buffer_Type_F32,
  kF64 = PJRT_Buffer_Type_F64,
  kC64 = PJRT_Buffer_Type_C64,
  kC128 = PJRT_Buffer_Type_C128,
};

// These throw Error for a dtype that is not listed above.
std::string_view DTypeName(DType dtype);  // "f32"
DType ParseDType(std::string_view name);
size_t ElementSize(DType dtype);
// From an xla.PrimitiveType, whose numbers the FFI has too.
DType FromXlaElementType(int64_t number);

// Any byte but 0 is true, as in NumPy and C. XLA knows only 1.
bool AreCanonicalBools(std::span<const std::byte> bools);
void CanonicalizeBools(std::span<std::byte> bools);

// A dtype and a static shape. Data is dense and row-major.
class TensorType {
 public:
  // XLA adds sizes up in 64 bits and aborts on overflow, so stay well below.
  static constexpr uint64_t kMaxBytes = uint64_t{1} << 56;

  // Throws Error for a negative dimension or more than kMaxBytes.
  TensorType(DType dtype, std::vector<int64_t> shape);

  DType dtype() const { return dtype_; }
  const std::vector<int64_t>& shape() const { return shape_; }
  size_t bytes() const { return bytes_; }
  std::string ToString() const;  // "f32[2,3]"

  bool operator==(const TensorType&) const = default;

 private:
  DType dtype_;
  std::vector<int64_t> shape_;
  size_t bytes_;
};

}  // namespace sgraph

#endif  // SGRAPH_CC_PJRT_SHIM_BASE_TENSOR_TYPE_H_
