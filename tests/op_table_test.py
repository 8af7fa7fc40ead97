"""The checks must be able to fail."""

import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph.passes.kernels import prefixes
from tests import op_table
from tests.op_table import A, Op, case


def wrongly_batched_flip():
    primitive = sg.Primitive("flip")
    sg.rules.abstract_eval[primitive] = lambda x: x
    sg.rules.lowering[primitive] = lambda builder, out, x: builder.expand(np.flip, x)[0]
    sg.rules.define_elementwise_batching(primitive)
    return primitive


@pytest.mark.parametrize(
    ("check", "function", "row"),
    [
        (op_table.check_values, np.floor, {"reference": numpy.ceil}),
        (op_table.check_values, lambda x: x.astype("float64"), {"reference": numpy.copy}),
        (op_table.check_values, lambda x: np.exp(x) - 1, {"reference": numpy.expm1}),
        (op_table.check_derivatives, sg.stop_gradient, {"reference": numpy.copy, "torch": False}),
        (op_table.check_batching, wrongly_batched_flip(), {}),
        (op_table.check_errors, np.sin, {"bad": [case(A(2))]}),
    ],
)
def test_each_check_catches_its_fault(check, function, row):
    with pytest.raises((AssertionError, pytest.fail.Exception)):
        check(Op(function, [case(A(3))], dtypes=["float64", "float32"], name="wrong", **row))


def test_a_fault_that_only_a_kernel_has_is_caught(monkeypatch):
    row = Op(np.cumsum, [case(A(5))], dtypes=["float32"], terms=op_table.sum_of_magnitudes)
    op_table.check_kernels([row])
    monkeypatch.setattr(prefixes, "_OPERATIONS", prefixes._OPERATIONS[::-1])
    op_table.check_values(row)
    with pytest.raises(AssertionError, match="cumsum, case 0"):
        op_table.check_kernels([row])
