import sgraph as sg
import sgraph.numpy as np
from sgraph.transforms.dataflow import joined, output_facts


def join_all(graph, equation, operands):
    return [joined(operands)] * len(equation.outputs)


def facts(function):
    return output_facts(sg.trace(function, *[sg.f32[()]] * 3), (1, 2, 4), join_all)


def test_a_call_keeps_its_results_apart():
    assert facts(sg.jit(lambda a, b, c: sg.remat(lambda: (a + b, c, np.ones(())))())) == [3, 4, 0]


def test_a_branch_joins_its_sides_but_not_its_predicate():
    assert facts(lambda a, b, c: sg.cond(c > 0, lambda: (a, a), lambda: (b, -a))) == [3, 1]


def test_a_carry_has_the_facts_of_every_step():
    def function(a, b, c):
        return sg.scan(lambda s, _: ((s[0], s[0], s[1]), s[1]), (a, b, c), length=3)

    assert facts(function) == [1, 3, 7, 3]
    assert facts(lambda a, b, c: sg.while_loop(lambda s: s < c, lambda s: s + b, a)) == [3]
