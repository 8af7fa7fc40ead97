#ifndef SGRAPH_CC_PJRT_SHIM_COMPILE_COMPILE_OPTIONS_H_
#define SGRAPH_CC_PJRT_SHIM_COMPILE_COMPILE_OPTIONS_H_

#include <string>
#include <vector>

#include "cc/pjrt_shim/base/xla_flags.h"

namespace sgraph {

// What a host may ask of a compilation.
struct CompileSettings {
  XlaFlags xla_flags = {};
  bool deterministic = false;  // See deterministic.h.
};

struct CompileOptions {
  // The id of each replica's device.
  std::vector<int> device_ids = {0};
  XlaFlags xla_flags = {};

  // An xla.CompileOptionsProto in the protobuf wire format. The few fields
  // needed are written by hand, which spares a dependency on protobuf.
  std::string Serialize() const;
};

}  // namespace sgraph

#endif  // SGRAPH_CC_PJRT_SHIM_COMPILE_COMPILE_OPTIONS_H_
