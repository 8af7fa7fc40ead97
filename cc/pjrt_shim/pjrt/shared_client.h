#ifndef SGRAPH_CC_PJRT_SHIM_PJRT_SHARED_CLIENT_H_
#define SGRAPH_CC_PJRT_SHIM_PJRT_SHARED_CLIENT_H_

#include <cstddef>
#include <string>
#include <vector>

#include "cc/pjrt_shim/pjrt/client.h"

namespace sgraph {

// `count` devices of the plugin at a path, or else of the CPU plugin, which
// lies beside this library or program, or among its runfiles.
// Equal requests share a client, so that buffers can pass between their models.
// Throws Error if there are too few, or if XLA would abort on $XLA_FLAGS.
//
// The CPU plugin must be given its number of devices before it starts. Unless
// `plugin_is_cpu` says so, a plugin at a path is first started to be asked.
std::vector<Device> SharedDevices(size_t count, const std::string& plugin = "",
                                  bool plugin_is_cpu = false);

}  // namespace sgraph

#endif  // SGRAPH_CC_PJRT_SHIM_PJRT_SHARED_CLIENT_H_
