#ifndef SGRAPH_CC_PJRT_SHIM_COMPILE_CACHE_KEY_H_
#define SGRAPH_CC_PJRT_SHIM_COMPILE_CACHE_KEY_H_

#include <optional>
#include <string>
#include <string_view>

#include "cc/pjrt_shim/pjrt/client.h"

namespace sgraph {

// A digest of all that decides what XLA compiles: the module or its digest, its
// serialized options, the XLA_FLAGS that the plugin started with, the plugin's
// build, the device and the host's processor.
//
// None if the cache must stay out of it: the plugin's build is unknown, or XLA
// is asked to dump what it compiles.
std::optional<std::string> CacheKey(const Device& device,
                                    std::string_view module,
                                    std::string_view options);

}  // namespace sgraph

#endif  // SGRAPH_CC_PJRT_SHIM_COMPILE_CACHE_KEY_H_
