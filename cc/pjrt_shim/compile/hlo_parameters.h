#ifndef SGRAPH_CC_PJRT_SHIM_COMPILE_HLO_PARAMETERS_H_
#define SGRAPH_CC_PJRT_SHIM_COMPILE_HLO_PARAMETERS_H_

#include <optional>
#include <string_view>
#include <vector>

#include "cc/pjrt_shim/base/tensor_type.h"

namespace sgraph {

struct HloParameter {
  std::optional<TensorType> type;  // None if SGraph has no such type.
  bool is_aliased = false;         // A result reuses its memory.
};

// The parameters in an xla.HloModuleProtoWithConfig, in the protobuf wire
// format; none if it is malformed. PJRT has no other way to report them.
std::optional<std::vector<HloParameter>> ParseHloParameters(
    std::string_view module_with_config);

}  // namespace sgraph

#endif  // SGRAPH_CC_PJRT_SHIM_COMPILE_HLO_PARAMETERS_H_
