#ifndef SGRAPH_CC_PJRT_SHIM_BINDINGS_BUFFER_BINDING_H_
#define SGRAPH_CC_PJRT_SHIM_BINDINGS_BUFFER_BINDING_H_

#include "cc/pjrt_shim/pjrt/buffer.h"
#include "nanobind/nanobind.h"

namespace sgraph::bindings {

// Adds the class Buffer to `module`.
void BindBuffer(nanobind::module_& module);

// An instance of `cls`, which is that class or a Python subclass of it.
nanobind::object WrapBuffer(nanobind::handle cls, Buffer buffer);

}  // namespace sgraph::bindings

#endif  // SGRAPH_CC_PJRT_SHIM_BINDINGS_BUFFER_BINDING_H_
