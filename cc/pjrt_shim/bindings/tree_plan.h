#ifndef SGRAPH_CC_PJRT_SHIM_BINDINGS_TREE_PLAN_H_
#define SGRAPH_CC_PJRT_SHIM_BINDINGS_TREE_PLAN_H_

#include <cstddef>
#include <span>
#include <vector>

#include "nanobind/nanobind.h"

namespace sgraph::bindings {

// One known tree structure, for taking values apart and putting them together
// without running Python code. Needs the GIL.
class TreePlan {
 public:
  // `nodes` is a tree.Structure's: (kind, arity, cls, keys) in pre-order.
  explicit TreePlan(nanobind::tuple nodes);

  size_t num_leaves() const { return num_leaves_; }
  // The only Python object that a plan owns.
  nanobind::handle nodes() const { return source_; }

  // Appends the leaves of `value`; false if it has another structure. With
  // `exactly`, as with tree.Structure.exact_key, the order of dicts counts.
  bool Match(nanobind::handle value, std::vector<nanobind::object>& leaves,
             bool exactly = false) const;

  // Consumes `leaves`, of which there must be num_leaves().
  nanobind::object Build(std::span<nanobind::object> leaves) const;

 private:
  // As tree.Kind. The kinds after these go through the node's Python methods.
  enum class Kind { kLeaf, kNone, kTuple, kList, kDict, kDataclass, kStatic };

  struct Node {
    Kind kind;
    Py_ssize_t arity;
    nanobind::handle cls, keys, source;  // Borrowed from source_.
    // False if its tree.Keys leave it to the Python methods.
    bool is_plain = true;
    // Of a dict: the position in `keys` of each key, in insertion order.
    std::vector<Py_ssize_t> order = {};
  };

  // The values of `dict` in the order of the node's keys. Null if it has other
  // keys, and None if Python must decide.
  static nanobind::object ValuesOf(const Node& node, nanobind::handle dict,
                                   bool exactly);

  bool Match(const Node*& next, nanobind::handle value,
             std::vector<nanobind::object>& leaves, bool exactly) const;
  nanobind::object Build(const Node*& next, nanobind::object*& leaf) const;

  nanobind::tuple source_;
  std::vector<Node> nodes_;
  size_t num_leaves_ = 0;
};

}  // namespace sgraph::bindings

#endif  // SGRAPH_CC_PJRT_SHIM_BINDINGS_TREE_PLAN_H_
