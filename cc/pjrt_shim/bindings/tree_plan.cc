#include "cc/pjrt_shim/bindings/tree_plan.h"

#include <numeric>
#include <utility>

#include "cc/pjrt_shim/bindings/same_value.h"

namespace sgraph::bindings {
namespace {

namespace nb = nanobind;

nb::object Checked(PyObject* created) {
  if (!created) throw nb::python_error();
  return nb::steal(created);
}

PyObject* Item(nb::handle tuple, Py_ssize_t index) {
  return PyTuple_GET_ITEM(tuple.ptr(), index);
}

// Whether each attribute of `instance` is among `fields`.
bool HasOnlyFields(nb::handle instance, nb::handle fields) {
  if (!Py_TYPE(instance.ptr())->tp_dictoffset) return true;
  nb::object dict = Checked(PyObject_GenericGetDict(instance.ptr(), nullptr));
  PyObject* name;
  for (Py_ssize_t at = 0, i = 0; PyDict_Next(dict.ptr(), &at, &name, nullptr);
       ++i) {
    if (i >= PyTuple_GET_SIZE(fields.ptr())) return false;
    if (name != Item(fields, i) && PySequence_Contains(fields.ptr(), name) != 1)
      return false;
  }
  return true;
}

}  // namespace

TreePlan::TreePlan(nb::tuple nodes) : source_(std::move(nodes)) {
  for (nb::handle node : source_) {
    auto kind = static_cast<Kind>(nb::cast<int>(node[0]));
    nodes_.push_back({kind, nb::cast<Py_ssize_t>(node[1]), Item(node, 2),
                      Item(node, 3), node});
    Node& added = nodes_.back();
    if (PyTuple_Check(added.keys.ptr()) &&
        !PyTuple_CheckExact(added.keys.ptr())) {
      added.is_plain = nb::cast<bool>(added.keys.attr("is_plain"));
      for (nb::handle position : nb::object(added.keys.attr("order")))
        added.order.push_back(nb::cast<Py_ssize_t>(position));
    }
    if (kind == Kind::kDict && added.order.empty()) {
      added.order.resize(added.arity);
      std::iota(added.order.begin(), added.order.end(), 0);
    }
    num_leaves_ += kind == Kind::kLeaf;
  }
}

bool TreePlan::Match(nb::handle value, std::vector<nb::object>& leaves,
                     bool exactly) const {
  const Node* next = nodes_.data();
  return Match(next, value, leaves, exactly);
}

nb::object TreePlan::ValuesOf(const Node& node, nb::handle dict, bool exactly) {
  nb::object values = Checked(PyTuple_New(node.arity));
  if (PyDict_GET_SIZE(dict.ptr()) != node.arity) return {};
  PyObject *key, *value;
  Py_ssize_t at = 0;
  for (Py_ssize_t position : node.order) {
    PyDict_Next(dict.ptr(), &at, &key, &value);
    PyObject* expected = Item(node.keys, position);
    if (key != expected && !IsSameValue(key, expected)) {
      if (!PyUnicode_CheckExact(key) || !PyUnicode_CheckExact(expected))
        return nb::none();
      if (exactly) return {};
      value = PyDict_GetItem(dict.ptr(), expected);
      if (!value) return {};
    }
    PyTuple_SET_ITEM(values.ptr(), position, Py_NewRef(value));
  }
  return values;
}

bool TreePlan::Match(const Node*& next, nb::handle value,
                     std::vector<nb::object>& leaves, bool exactly) const {
  const Node& node = *next++;
  // `child(i)` returns an owned reference, or null for "no such child".
  auto match_children = [&](auto child) {
    for (Py_ssize_t i = 0; i < node.arity; ++i) {
      nb::object item = child(i);
      if (!item.is_valid()) PyErr_Clear();
      if (!item.is_valid() || !Match(next, item, leaves, exactly)) return false;
    }
    return true;
  };
  PyObject* object = value.ptr();
  switch (node.kind) {
    case Kind::kLeaf:
      leaves.push_back(nb::borrow(value));
      return true;
    case Kind::kNone:
      return value.is_none();
    case Kind::kTuple:
      return PyTuple_CheckExact(object) &&
             PyTuple_GET_SIZE(object) == node.arity &&
             match_children(
                 [&](Py_ssize_t i) { return nb::borrow(Item(value, i)); });
    case Kind::kList:
      return PyList_CheckExact(object) &&
             PyList_GET_SIZE(object) == node.arity &&
             match_children([&](Py_ssize_t i) {
               return nb::borrow(PyList_GetItem(object, i));
             });
    case Kind::kDict: {
      if (!PyDict_Check(object)) return false;
      if (!node.is_plain || !PyDict_CheckExact(object)) break;
      const nb::object values = ValuesOf(node, value, exactly);
      if (values.is_none()) break;
      return values.is_valid() && match_children([&](Py_ssize_t i) {
               return nb::borrow(Item(values, i));
             });
    }
    case Kind::kDataclass:
      if (!value.type().is(node.cls)) return false;
      if (!node.is_plain || !HasOnlyFields(value, node.keys)) break;
      return match_children([&](Py_ssize_t i) {
        return nb::steal(PyObject_GetAttr(object, Item(node.keys, i)));
      });
    case Kind::kStatic:
      if (IsSameValue(value, node.keys.attr("value"))) return true;
      break;
  }
  nb::object children = node.source.attr("children_of")(value, exactly);
  return !children.is_none() && match_children([&](Py_ssize_t i) {
    return nb::steal(PySequence_GetItem(children.ptr(), i));
  });
}

nb::object TreePlan::Build(std::span<nb::object> leaves) const {
  const Node* next = nodes_.data();
  nb::object* leaf = leaves.data();
  return Build(next, leaf);
}

nb::object TreePlan::Build(const Node*& next, nb::object*& leaf) const {
  const Node& node = *next++;
  if (node.kind == Kind::kLeaf) return std::move(*leaf++);
  if (node.kind == Kind::kNone) return nb::none();
  const bool is_list = node.kind == Kind::kList;
  nb::object children =
      Checked(is_list ? PyList_New(node.arity) : PyTuple_New(node.arity));
  for (Py_ssize_t i = 0; i < node.arity; ++i) {
    PySequence_Fast_ITEMS(children.ptr())[i] =
        Build(next, leaf).release().ptr();
  }
  if (node.kind == Kind::kDict && node.is_plain) {
    nb::dict dict;
    for (Py_ssize_t i : node.order)
      dict[nb::handle(Item(node.keys, i))] = nb::handle(Item(children, i));
    return dict;
  }
  return is_list || node.kind == Kind::kTuple
             ? children
             : node.source.attr("build")(children);
}

}  // namespace sgraph::bindings
