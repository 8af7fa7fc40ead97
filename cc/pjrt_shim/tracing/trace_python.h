#ifndef SGRAPH_CC_PJRT_SHIM_TRACING_TRACE_PYTHON_H_
#define SGRAPH_CC_PJRT_SHIM_TRACING_TRACE_PYTHON_H_

#include <cstddef>
#include <string>
#include <vector>

#include "cc/pjrt_shim/base/tensor_type.h"
#include "cc/pjrt_shim/formats/artifact.h"
#include "cc/pjrt_shim/formats/manifest.h"

namespace sgraph {

struct TraceOptions {
  std::vector<size_t> donate = {};  // Positions of arguments.
  std::vector<MeshAxis> mesh = {};
  bool deterministic = false;
  // Folders to import from, before the interpreter's own. They stay on its
  // path.
  std::vector<std::string> python_path = {};
};

// Runs the Python code `source`, then traces the value of the expression
// `function`, such as "loss" or "sg.grad(loss)", on `arguments`. A Model runs
// the result with no Python and no GIL.
//
// The first call starts an interpreter, which lives until the process ends,
// unless the host has started one. Any thread may call this, provided that no
// other holds the GIL for good. A Python exception becomes an Error with its
// traceback.
Artifact TracePython(const std::string& source, const std::string& function,
                     const std::vector<TensorType>& arguments,
                     const TraceOptions& options = {});

}  // namespace sgraph

#endif  // SGRAPH_CC_PJRT_SHIM_TRACING_TRACE_PYTHON_H_
