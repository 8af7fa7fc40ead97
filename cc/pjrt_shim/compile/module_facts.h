#ifndef SGRAPH_CC_PJRT_SHIM_COMPILE_MODULE_FACTS_H_
#define SGRAPH_CC_PJRT_SHIM_COMPILE_MODULE_FACTS_H_

#include <string>
#include <string_view>
#include <vector>

#include "cc/pjrt_shim/base/xla_flags.h"
#include "cc/pjrt_shim/pjrt/client.h"

namespace sgraph {

// What the runtime must know about a StableHLO module. Lowering records it, so
// that nobody reads it from the text.
struct ModuleFacts {
  // Those that it needs in order to be right.
  XlaFlags xla_flags = {};
  // The names of the FFI handlers that it calls, such as "sgraph.print".
  std::vector<std::string> foreign_calls = {};
  // XLA expands some operations into loops, but only a `while` is unbounded by
  // the data's size.
  bool has_loops = false;
  // About how many operations its kernels do, which XLA cannot count.
  double kernel_flops = 0;
  // Whether it waits for other processes.
  bool waits = false;
  // Whether the plugin compiles it for the devices of all processes.
  bool spans_processes = false;
  // Equal only for modules that differ at most in their source locations. If it
  // is empty, the compile cache goes by the whole text.
  std::string digest = {};
};

// For a module that SGraph's passes did not prepare for `client`. On the CPU,
// these turn off the XLA passes that give wrong results.
XlaFlags SafeFlags(const Client& client);

// For a module that comes as text alone: a host's own, or that of a version 1
// artifact. It gets SafeFlags, and whatever else XLA then needs for any text.
ModuleFacts FactsFromText(const Client& client, std::string_view stablehlo);

}  // namespace sgraph

#endif  // SGRAPH_CC_PJRT_SHIM_COMPILE_MODULE_FACTS_H_
