#include "cc/pjrt_shim/bindings/same_value.h"

#include <bit>
#include <cstdint>

namespace sgraph::bindings {

bool IsSameValue(nanobind::handle a, nanobind::handle b) {
  PyObject *x = a.ptr(), *y = b.ptr();
  if (x == y) return true;
  if (Py_TYPE(x) != Py_TYPE(y)) return false;
  if (PyFloat_CheckExact(x)) {
    return std::bit_cast<uint64_t>(PyFloat_AS_DOUBLE(x)) ==
           std::bit_cast<uint64_t>(PyFloat_AS_DOUBLE(y));
  }
  if (PyMethod_Check(x)) {
    return PyMethod_GET_FUNCTION(x) == PyMethod_GET_FUNCTION(y) &&
           PyMethod_GET_SELF(x) == PyMethod_GET_SELF(y);
  }
  return (PyUnicode_CheckExact(x) || PyLong_CheckExact(x)) &&
         PyObject_RichCompareBool(x, y, Py_EQ) == 1;
}

}  // namespace sgraph::bindings
