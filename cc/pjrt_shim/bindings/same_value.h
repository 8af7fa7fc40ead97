#ifndef SGRAPH_CC_PJRT_SHIM_BINDINGS_SAME_VALUE_H_
#define SGRAPH_CC_PJRT_SHIM_BINDINGS_SAME_VALUE_H_

#include "nanobind/nanobind.h"

namespace sgraph::bindings {

// Whether `a` and `b` are one object, equal strings or numbers of one type, or
// the same method of one object. 0.0 is not -0.0. Runs no Python code.
bool IsSameValue(nanobind::handle a, nanobind::handle b);

}  // namespace sgraph::bindings

#endif  // SGRAPH_CC_PJRT_SHIM_BINDINGS_SAME_VALUE_H_
