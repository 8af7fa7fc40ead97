#ifndef SGRAPH_CC_PJRT_SHIM_BASE_PRINTOUT_H_
#define SGRAPH_CC_PJRT_SHIM_BASE_PRINTOUT_H_

#include <string>

#include "cc/pjrt_shim/base/tensor_type.h"

namespace sgraph {

// A value that a running program has printed.
struct Printout {
  // Such as "loss" or "loss (lane 2)". May be empty.
  std::string label;
  TensorType type;
  // The elements' bytes.
  std::string data;

  // "loss: [[1 2] [3 4]]", with every element and on one line.
  std::string ToString() const;
};

}  // namespace sgraph

#endif  // SGRAPH_CC_PJRT_SHIM_BASE_PRINTOUT_H_
