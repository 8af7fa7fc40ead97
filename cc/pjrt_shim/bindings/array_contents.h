#ifndef SGRAPH_CC_PJRT_SHIM_BINDINGS_ARRAY_CONTENTS_H_
#define SGRAPH_CC_PJRT_SHIM_BINDINGS_ARRAY_CONTENTS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "nanobind/nanobind.h"

// Ways to tell that a NumPy array has changed. They take any dtype and any
// strides, copy nothing, and need the GIL.
namespace sgraph::bindings {

// All that an array is, but for the values in its memory: its dtype, address,
// shape and strides, and whether it is writable.
class ArrayLayout {
 public:
  ArrayLayout() = default;  // Describes no array.
  explicit ArrayLayout(nanobind::handle array);

  bool Describes(nanobind::handle array) const;

 private:
  nanobind::object dtype_;
  const void* data_ = nullptr;
  bool is_writable_ = false;
  std::vector<intptr_t> shape_, strides_;
};

// Whether `array.tobytes()` would give `bytes`.
bool HasBytes(nanobind::handle array, std::string_view bytes);

// The checksum of `array.tobytes()`.
std::string DigestOf(nanobind::handle array);

}  // namespace sgraph::bindings

#endif  // SGRAPH_CC_PJRT_SHIM_BINDINGS_ARRAY_CONTENTS_H_
