#include "cc/pjrt_shim/argument.h"

#include "cc/pjrt_shim/base/error.h"

namespace sgraph {

Buffer Argument::ToBuffer(const std::shared_ptr<const BufferSpec>& spec,
                          const std::string& input) const {
  const TensorType& expected = spec->type;
  auto refuse = [&](const std::string& got) {
    throw Error(ErrorCode::kInvalidArgument,
                input + ": expected " + expected.ToString() + ", got " + got);
  };
  const TensorType* type = buffer_ ? &buffer_->type() : type_;
  if (type && *type != expected) refuse(type->ToString());
  if (buffer_) return *buffer_;

  const size_t element = ElementSize(dtype_);
  const std::span bytes = is_scalar_ ? std::span(scalar_, element) : bytes_;
  if (dtype_ != expected.dtype() || bytes.size() != expected.bytes()) {
    const size_t count = bytes.size() / element;
    refuse((bytes.size() % element ? std::to_string(bytes.size()) + " bytes"
            : count == 1           ? "1 element"
                                   : std::to_string(count) + " elements") +
           " of " + std::string(DTypeName(dtype_)));
  }
  return Buffer::FromHost(spec, bytes);
}

}  // namespace sgraph
