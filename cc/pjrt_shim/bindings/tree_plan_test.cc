#include "cc/pjrt_shim/bindings/tree_plan.h"

#include "cc/pjrt_shim/bindings/embedded_python.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace sgraph::bindings {
namespace {

namespace nb = nanobind;

// (leaf, {"a": [leaf], "b": None})
TreePlan Plan() {
  return TreePlan(nb::cast<nb::tuple>(Evaluate(
      "((2, 2, None, None), (0, 0, None, None), (4, 2, dict, ('a', 'b')), "
      "(3, 1, None, None), (0, 0, None, None), (1, 0, None, None))")));
}

TEST(TreePlan, MatchesAndBuilds) {
  TreePlan plan = Plan();
  nb::object value = Evaluate("(1, {'b': None, 'a': [2]})");
  std::vector<nb::object> leaves;
  ASSERT_TRUE(plan.Match(value, leaves));
  ASSERT_EQ(leaves.size(), plan.num_leaves());
  EXPECT_EQ(nb::cast<int>(leaves[1]), 2);
  EXPECT_TRUE(plan.Build(leaves).equal(value));
}

TEST(TreePlan, AnExactMatchNeedsTheOrderOfADict) {
  std::vector<nb::object> leaves;
  EXPECT_TRUE(
      Plan().Match(Evaluate("(1, {'a': [2], 'b': None})"), leaves, true));
  EXPECT_FALSE(
      Plan().Match(Evaluate("(1, {'b': None, 'a': [2]})"), leaves, true));
}

TEST(TreePlan, AnotherStructureIsNoMatchAndNoException) {
  TreePlan plan = Plan();
  for (const char* other :
       {"[1, {'a': [2], 'b': None}]", "(1,)", "(1, {'a': [2], 'c': None})",
        "(1, {'a': (2,), 'b': None})", "(1, {'a': [2, 3], 'b': None})",
        "(1, {'a': [2], 'b': 0})"}) {
    std::vector<nb::object> leaves;
    EXPECT_FALSE(plan.Match(Evaluate(other), leaves)) << other;
    EXPECT_EQ(PyErr_Occurred(), nullptr);
  }
}

}  // namespace
}  // namespace sgraph::bindings
