#ifndef SGRAPH_CC_PJRT_SHIM_BINDINGS_FAST_CALLABLE_H_
#define SGRAPH_CC_PJRT_SHIM_BINDINGS_FAST_CALLABLE_H_

#include "nanobind/nanobind.h"

namespace sgraph::bindings {

// Adds the class FastCallable to `module`, which has `dispatch` already.
//
// Calling an instance of a subclass dispatches to its tuple `_calls`, with
// no Python frame on the way. If none fits, or there are keywords, it returns
// `self._call_slowly(args, kwargs)`.
void BindFastCallable(nanobind::module_& module);

}  // namespace sgraph::bindings

#endif  // SGRAPH_CC_PJRT_SHIM_BINDINGS_FAST_CALLABLE_H_
