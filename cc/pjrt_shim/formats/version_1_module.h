#ifndef SGRAPH_CC_PJRT_SHIM_FORMATS_VERSION_1_MODULE_H_
#define SGRAPH_CC_PJRT_SHIM_FORMATS_VERSION_1_MODULE_H_

#include <string>
#include <string_view>

namespace sgraph {

// The module of a version 1 artifact, with ways around those faults of the CPU
// plugin that no flag avoids. Such a module went through no passes, and a host
// without Python cannot run them. Its writer put each operation on one line, in
// one spelling; any other line stays as it is.
std::string MendVersion1Module(std::string_view stablehlo);

}  // namespace sgraph

#endif  // SGRAPH_CC_PJRT_SHIM_FORMATS_VERSION_1_MODULE_H_
