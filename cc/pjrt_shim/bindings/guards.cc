#include "cc/pjrt_shim/bindings/guards.h"

#include <algorithm>
#include <span>
#include <string_view>
#include <utility>

#include "cc/pjrt_shim/bindings/same_value.h"
#include "nanobind/stl/string.h"
#include "nanobind/stl/vector.h"

namespace sgraph::bindings {
namespace {

namespace nb = nanobind;

// A number that changes whenever `dict` does, or 0 if there is none. The dict
// of an instance shares its values with it, and those change unnoticed.
uint64_t VersionOf(PyObject* dict) {
#if PY_VERSION_HEX < 0x030E0000
  const auto* object = reinterpret_cast<PyDictObject*>(dict);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  if (!object->ma_values) return object->ma_version_tag;
#pragma GCC diagnostic pop
#endif
  return 0;
}

// Null if `reference` is dead.
nb::object Referent(PyObject* reference) {
#if PY_VERSION_HEX >= 0x030D0000
  PyObject* object = nullptr;
  PyWeakref_GetRef(reference, &object);
  return nb::steal(object);
#else
  PyObject* object = PyWeakref_GET_OBJECT(reference);
  return nb::borrow(object == Py_None ? nullptr : object);
#endif
}

// A lookup that fails has found nothing.
PyObject* OrNothing(PyObject* found) {
  if (!found) PyErr_Clear();
  return found;
}

int TraverseGuards(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  return nb::inst_ready(self) ? nb::inst_ptr<Guards>(self)->Traverse(visit, arg)
                              : 0;
}

}  // namespace

Guards::Guards(nb::list guards, nb::handle missing, nb::handle array_class) {
  auto expect = [&](nb::handle value) -> Expected {
    if (value.is(missing)) return {};
    const bool is_array = PyObject_TypeCheck(
        value.ptr(), reinterpret_cast<PyTypeObject*>(array_class.ptr()));
    return {value.ptr(), is_array ? nb::object() : nb::borrow(value)};
  };
  for (nb::handle fields : guards) {
    Guard& guard = guards_.emplace_back();
    guard.kind = static_cast<Kind>(nb::cast<int>(fields[0]));
    guard.holder = fields[1];
    guard.key = fields[2];
    const nb::object expected = fields[3];
    if (guard.kind == Kind::kList || guard.kind == Kind::kDict) {
      for (nb::handle item : expected) guard.items.push_back(expect(item));
      continue;
    }
    guard.expected = expect(expected);
    if (guard.kind != Kind::kArray) continue;
    if (nb::object array = Referent(guard.holder.ptr()); array.is_valid())
      guard.layout = ArrayLayout(array);
  }
}

bool Guards::Expected::Is(PyObject* current) const {
  return current == address ||
         (current && value.is_valid() && IsSameValue(current, value));
}

bool Guards::Hold() const { return std::ranges::all_of(guards_, Holds); }

std::vector<size_t> Guards::Failing() const {
  std::vector<size_t> positions;
  for (size_t i = 0; i < guards_.size(); ++i) {
    if (!Holds(guards_[i])) positions.push_back(i);
  }
  return positions;
}

bool Guards::Holds(const Guard& guard) {
  PyObject *holder = guard.holder.ptr(), *key = guard.key.ptr();
  const Expected& expected = guard.expected;
  switch (guard.kind) {
    case Kind::kCell:
      return expected.Is(PyCell_GET(holder));
    case Kind::kItem:
    case Kind::kDict: {
      const uint64_t version = VersionOf(holder);
      if (version && version == guard.version) return true;
      if (!DictHolds(guard)) return false;
      guard.version = version;
      return true;
    }
    case Kind::kIndex: {
      const Py_ssize_t size = PyList_GET_SIZE(holder);
      Py_ssize_t index = PyLong_AsSsize_t(key);
      if (index < 0) index += size;
      return expected.Is(0 <= index && index < size
                             ? PyList_GET_ITEM(holder, index)
                             : nullptr);
    }
    case Kind::kAttribute:
      return expected.Is(
          nb::steal(OrNothing(PyObject_GenericGetAttr(holder, key))).ptr());
    case Kind::kClassAttribute:
      return expected.Is(
          _PyType_Lookup(reinterpret_cast<PyTypeObject*>(holder), key));
    case Kind::kCode:
      return expected.Is(PyFunction_GET_CODE(holder));
    case Kind::kLength:
      return PyObject_Length(holder) == PyLong_AsSsize_t(expected.value.ptr());
    case Kind::kList:
      return std::ranges::equal(
          guard.items,
          std::span(PySequence_Fast_ITEMS(holder), PyList_GET_SIZE(holder)),
          [](const Expected& item, PyObject* now) { return item.Is(now); });
    case Kind::kArray: {
      const nb::object array = Referent(holder);
      PyObject* bytes = expected.value.ptr();
      return array.is_valid() && guard.layout.Describes(array) &&
             (bytes == Py_None ||
              HasBytes(array, std::string_view(PyBytes_AS_STRING(bytes),
                                               PyBytes_GET_SIZE(bytes))));
    }
    case Kind::kPredicate:
      return guard.holder().is(nb::handle(Py_True));
  }
  return false;
}

bool Guards::DictHolds(const Guard& guard) {
  PyObject* dict = guard.holder.ptr();
  if (guard.kind == Kind::kItem) {
    return guard.expected.Is(
        OrNothing(PyDict_GetItemWithError(dict, guard.key.ptr())));
  }
  if (2 * PyDict_GET_SIZE(dict) != std::ssize(guard.items)) return false;
  const Expected* item = guard.items.data();
  PyObject *key, *value;
  for (Py_ssize_t at = 0; PyDict_Next(dict, &at, &key, &value); item += 2) {
    if (!item[0].Is(key) || !item[1].Is(value)) return false;
  }
  return true;
}

int Guards::Traverse(visitproc visit, void* arg) const {
  for (const Guard& guard : guards_) {
    Py_VISIT(guard.holder.ptr());
    Py_VISIT(guard.key.ptr());
    Py_VISIT(guard.expected.value.ptr());
    for (const Expected& item : guard.items) Py_VISIT(item.value.ptr());
  }
  return 0;
}

void BindGuards(nb::module_& module) {
  static PyType_Slot slots[] = {
      {Py_tp_traverse, reinterpret_cast<void*>(TraverseGuards)}, {0, nullptr}};
  nb::class_<Guards>(module, "Guards", nb::type_slots(slots))
      .def(nb::init<nb::list, nb::handle, nb::handle>())
      .def("hold", &Guards::Hold)
      .def("failing", &Guards::Failing);
  module.def("array_digest", &DigestOf);
}

}  // namespace sgraph::bindings
