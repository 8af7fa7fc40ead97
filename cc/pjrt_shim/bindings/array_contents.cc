#include "cc/pjrt_shim/bindings/array_contents.h"

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION

#include <algorithm>
#include <span>

#include "cc/pjrt_shim/base/checksum.h"
#include "numpy/ndarraytypes.h"

namespace sgraph::bindings {
namespace {

namespace nb = nanobind;

PyArrayObject* AsArray(nb::handle array) {
  return reinterpret_cast<PyArrayObject*>(array.ptr());
}

std::span<const npy_intp> Shape(PyArrayObject* array) {
  return {PyArray_DIMS(array), static_cast<size_t>(PyArray_NDIM(array))};
}

std::span<const npy_intp> Strides(PyArrayObject* array) {
  return {PyArray_STRIDES(array), static_cast<size_t>(PyArray_NDIM(array))};
}

template <typename Visit>
bool VisitRuns(const char* data, std::span<const npy_intp> shape,
               const npy_intp* strides, size_t run, Visit& visit) {
  if (shape.empty()) return visit(std::string_view(data, run));
  for (npy_intp i = 0; i < shape[0]; ++i) {
    if (!VisitRuns(data + i * strides[0], shape.subspan(1), strides + 1, run,
                   visit))
      return false;
  }
  return true;
}

// Gives `visit` the contiguous runs of bytes in row-major order, while it
// returns true.
template <typename Visit>
bool ForEachRun(PyArrayObject* array, Visit visit) {
  const auto shape = Shape(array), strides = Strides(array);
  npy_intp run = PyArray_DESCR(array)->elsize;
  size_t outer = shape.size();
  while (outer > 0 && (strides[outer - 1] == run || shape[outer - 1] == 1))
    run *= shape[--outer];
  return VisitRuns(PyArray_BYTES(array), shape.first(outer), strides.data(),
                   run, visit);
}

}  // namespace

ArrayLayout::ArrayLayout(nb::handle object) {
  PyArrayObject* array = AsArray(object);
  dtype_ = nb::borrow(reinterpret_cast<PyObject*>(PyArray_DESCR(array)));
  data_ = PyArray_DATA(array);
  is_writable_ = PyArray_ISWRITEABLE(array);
  shape_.assign(Shape(array).begin(), Shape(array).end());
  strides_.assign(Strides(array).begin(), Strides(array).end());
}

bool ArrayLayout::Describes(nb::handle object) const {
  PyArrayObject* array = AsArray(object);
  return dtype_.ptr() == reinterpret_cast<PyObject*>(PyArray_DESCR(array)) &&
         data_ == PyArray_DATA(array) &&
         is_writable_ == static_cast<bool>(PyArray_ISWRITEABLE(array)) &&
         std::ranges::equal(shape_, Shape(array)) &&
         std::ranges::equal(strides_, Strides(array));
}

bool HasBytes(nb::handle array, std::string_view bytes) {
  return ForEachRun(AsArray(array),
                    [&](std::string_view run) {
                      if (!bytes.starts_with(run)) return false;
                      bytes.remove_prefix(run.size());
                      return true;
                    }) &&
         bytes.empty();
}

std::string DigestOf(nb::handle array) {
  Checksum checksum;
  ForEachRun(AsArray(array), [&](std::string_view run) {
    checksum.Add(run);
    return true;
  });
  return checksum.Digest();
}

}  // namespace sgraph::bindings
