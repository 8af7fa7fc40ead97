import math

import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph.optim.settings import count, is_zero, schedule, setting
from tests.run_time import assert_refuses


def test_known_numbers_become_floats_and_traced_ones_weak():
    assert [setting(x, "lr") for x in (1, numpy.float32(0.5), numpy.array(2))] == [1.0, 0.5, 2.0]
    assert setting(np.ones((), "bfloat16"), "lr").weak
    assert is_zero(setting(0, "lr")) and not is_zero(setting(np.zeros(()), "lr"))


@pytest.mark.parametrize(
    ("value", "error", "message"),
    [
        (-1, sg.ArgumentError, "got -1"),
        (math.nan, sg.ArgumentError, "got nan"),
        (math.inf, sg.ArgumentError, "got inf"),
        (10**400, sg.ArgumentError, "does not fit"),
        ("0.1", sg.TypeMismatchError, "expected a number, got str"),
        (None, sg.TypeMismatchError, "expected a number"),
        (True, sg.TypeMismatchError, "real numbers"),
        (1j, sg.TypeMismatchError, "real numbers"),
        (numpy.ones(2), sg.ShapeError, "use sg.vmap"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_bad_settings(value, error, message):
    with pytest.raises(error, match=message):
        setting(value, "lr")


def test_counts():
    assert count(numpy.int64(3), "steps") == 3
    for value in 0, 2**31, 2.0, True, np.ones((), "int32"), numpy.array(1.5), numpy.ones(2, int):
        with pytest.raises(sg.Error):
            count(value, "steps")


def test_a_schedules_result_is_checked():
    assert schedule(0.5, "lr")(7) == 0.5
    with pytest.raises(sg.ShapeError, match="the result of lr: expected a scalar"):
        schedule(lambda step: np.ones(2), "lr")(0)


def test_a_traced_setting_is_checked():
    assert_refuses(lambda x: setting(x, "beta", 1), 0.0, [-0.1, 1, math.nan], r"in \[0, 1\)")
    assert_refuses(lambda x: setting(x, "norm"), math.inf, [-1], "norm: expected", known=False)
