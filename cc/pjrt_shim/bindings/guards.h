#ifndef SGRAPH_CC_PJRT_SHIM_BINDINGS_GUARDS_H_
#define SGRAPH_CC_PJRT_SHIM_BINDINGS_GUARDS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "cc/pjrt_shim/bindings/array_contents.h"
#include "nanobind/nanobind.h"

namespace sgraph::bindings {

// Tells whether the Python values that a trace read are still there. Only
// predicates run Python code. Needs the GIL.
//
// It may say no for a value that is only equal to the old one; Python then
// decides.
class Guards {
 public:
  // Each of `guards` is (kind, holder, key, expected); see Kind. `missing` is
  // the expected value of a place that is empty.
  //
  // No NumPy array is kept alive, so each expected one needs a kArray too.
  Guards(nanobind::list guards, nanobind::handle missing,
         nanobind::handle array_class);

  bool Hold() const;
  // The positions of those that do not hold.
  std::vector<size_t> Failing() const;

  // For the cycle collector.
  int Traverse(visitproc visit, void* arg) const;

 private:
  // As guards.Kind.
  enum class Kind {
    kCell,            // holder.cell_contents
    kItem,            // holder[key], of a dict
    kIndex,           // holder[key], of a list
    kAttribute,       // object.__getattribute__(holder, key)
    kClassAttribute,  // key, along the method resolution order of holder
    kCode,            // holder.__code__
    kLength,          // len(holder)
    kList,            // all of holder's items
    kDict,            // all of holder's keys and values, in turn
    kArray,      // holder() has its layout and, unless None, the expected bytes
    kPredicate,  // holder()
  };

  struct Expected {
    const PyObject* address = nullptr;  // Null for an empty place.
    nanobind::object value;             // Null for that, and for an array.

    bool Is(PyObject* current) const;
  };

  struct Guard {
    Kind kind;
    nanobind::object holder, key;
    Expected expected;
    std::vector<Expected> items;
    ArrayLayout layout;
    // Of a dict, when this last held.
    mutable uint64_t version = 0;
  };

  static bool Holds(const Guard& guard);
  static bool DictHolds(const Guard& guard);

  std::vector<Guard> guards_;
};

// Adds the class Guards and the function array_digest to `module`.
void BindGuards(nanobind::module_& module);

}  // namespace sgraph::bindings

#endif  // SGRAPH_CC_PJRT_SHIM_BINDINGS_GUARDS_H_
