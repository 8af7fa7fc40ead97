#ifndef SGRAPH_CC_PJRT_SHIM_LINKED_CPU_PLUGIN_H_
#define SGRAPH_CC_PJRT_SHIM_LINKED_CPU_PLUGIN_H_

#include "cc/pjrt_shim/pjrt/plugin.h"

namespace sgraph {

// The CPU plugin that this target links into the host, so that the host need
// not know where it is installed.
Plugin LinkedCpuPlugin();

}  // namespace sgraph

#endif  // SGRAPH_CC_PJRT_SHIM_LINKED_CPU_PLUGIN_H_
