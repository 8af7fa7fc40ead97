import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph.ops.argument_checks import checked, checked_range
from sgraph.ops.operands import operand
from tests.run_time import assert_refuses


def positive(x):
    x = operand(x, "f")
    return checked(x, lambda x: x > 0, x, expected="f: expected x > 0", advice="Use abs.")


def test_known_values_raise_while_tracing_and_others_at_run_time():
    assert_refuses(positive, [1.0, 2.0], [[1, 0], [numpy.nan, 1]], r"expected x > 0.*\. Use abs")
    digit = lambda i: checked_range(operand(i, "f"), 0, 9, expected="f: expected a digit")
    assert assert_refuses(digit, [0, 9], [[-1, 0], [0, 10]], "a digit").tolist() == [0, 9]


def test_a_known_value_is_judged_after_rounding_and_shown_briefly():
    with pytest.raises(sg.ArgumentError, match=r"got \[0., 0., 0., ..., 0., 0., 0.\]"):
        positive(np.asarray(numpy.full(99, 1e-60)).astype("float32"))


def test_a_weak_result_stays_weak():
    assert sg.jit(lambda x: positive(x) * np.ones((), "float16"))(2.0).dtype == "float16"
