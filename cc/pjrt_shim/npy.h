#ifndef SGRAPH_CC_PJRT_SHIM_NPY_H_
#define SGRAPH_CC_PJRT_SHIM_NPY_H_

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "cc/pjrt_shim/base/tensor_type.h"

// NumPy's .npy files, in header versions 1 to 3.
namespace sgraph {

// Dense, row-major and in this machine's byte order.
struct HostArray {
  TensorType type;
  std::vector<std::byte> data;
};

// Takes either order of axes and of bytes. A void of two bytes is bfloat16,
// since ml_dtypes saves it so. Throws Error, before any large allocation, for a
// header over 10,000 bytes, over 64 axes, or data of another size than stated.
HostArray ParseNpy(std::span<const std::byte> file);
HostArray ReadNpy(const std::string& path);

// What comes before the data in a file.
std::string NpyHeader(const TensorType& type);

// Replaces the file whole or not at all.
void WriteNpy(const std::string& path, const HostArray& array);

}  // namespace sgraph

#endif  // SGRAPH_CC_PJRT_SHIM_NPY_H_
