#include "cc/pjrt_shim/bindings/guards.h"

#include "cc/pjrt_shim/bindings/embedded_python.h"
#include "gtest/gtest.h"

namespace sgraph::bindings {
namespace {

TEST(Guards, EachKindHoldsUntilItsPlaceChanges) {
  EXPECT_EQ(RunPython(R"py(
import numpy, types, weakref
class Config: rate = 1.0
def function(): pass
missing, cell, table, items = object(), types.CellType(0.5), {"a": 1}, [1, 2]
config, array, answers = Config(), numpy.zeros(2), [False, True]
for guard, change in [
    ((0, cell, None, 0.5), "cell.cell_contents = 2"),
    ((1, table, "b", missing), "table['b'] = 2"),
    ((2, items, -1, 2), "items.append(3)"),
    ((3, config, "rate", 1.0), "config.rate = 1"),
    ((4, Config, "rate", 1.0), "del Config.rate"),
    ((5, function, None, function.__code__), "function.__code__ = (lambda: 1).__code__"),
    ((6, items, None, 3), "items.pop()"),
    ((7, items, None, (1, 2)), "items[0] = True"),
    ((8, table, None, ("a", 1, "b", 2)), "table['a'] = table.pop('a')"),
    ((9, weakref.ref(array), None, bytes(16)), "array[1] = -0.0"),
    ((9, weakref.ref(array), None, None), "del array"),
    ((10, answers.pop, None, None), "pass"),
]:
    guards = _pjrt.Guards([guard], missing, numpy.ndarray)
    assert guards.hold(), change
    exec(change)
    assert guards.failing() == [0], change)py"),
            "");
}

}  // namespace
}  // namespace sgraph::bindings
