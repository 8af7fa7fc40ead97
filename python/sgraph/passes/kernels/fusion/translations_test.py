import itertools

import ml_dtypes
import numpy
import pytest
import scipy.special

import sgraph as sg
import sgraph.numpy as np
from sgraph.core import dtypes
from sgraph.core.values import convert_p
from sgraph.passes.kernels.fusion import translations
from sgraph.passes.kernels.fusion.instructions import CARRIERS, Op, Program
from sgraph.passes.kernels.fusion.translations import ELEMENTWISE, is_translatable
from sgraph.passes.kernels.fusion.views import view_of
from sgraph.primitives.foreign_call import call_kernel
from tests.fusions import OFF, TARGETS, calls, run

RNG = numpy.random.default_rng(0)
BY_NAME = {primitive.name: primitive for primitive in ELEMENTWISE}
FUNCTIONS = {
    **{
        name: getattr(numpy, name)
        for name in ["exp", "expm1", "log", "log1p", "sin", "cos", "tan", "sinh", "tanh"]
    },
    **{
        name: getattr(numpy, name)
        for name in ["asin", "acos", "atan", "asinh", "atanh", "pow", "atan2"]
    },
    "rsqrt": lambda x: 1 / numpy.sqrt(x),
    "logistic": scipy.special.expit,
}
ULPS = {"expm1": 8, "tanh": 8, "sinh": 16}


def in_kernel(x):
    """The equation of `x`, on its operands."""
    program = Program()
    operands = [program.load(view_of(operand), False) for operand in x.operands]
    value = ELEMENTWISE[x.primitive].emit(program, *operands, **x.params)
    program.add(Op.STORE, x.dtype, program.as_stored(value), 0)
    attributes = {"shape": (1, 1, x.size), "program": program.fields(), "views": program.views}
    return call_kernel("sgraph.fusion", list(program.operands), [x.type], flops=1, **attributes)[0]


def edge_values(dtype):
    if dtype == dtypes.BOOL:
        return numpy.array([False, True] * 8)
    if dtype.kind in "iu":
        least, most = dtypes.integer_range(dtype)
        values = [0, 1, 2, 3, 7, 100, least, least + 1, most, most - 1, most // 2 + 1, most // 3]
        return numpy.array([*values, *(max(least, -n) for n in (1, 2, 77, 2**24 + 1))], dtype)
    info = ml_dtypes.finfo(dtype)
    values = [0, 1, -1, 0.5, 1.5, 2.5, -2.5, 1 / 3, -7.3, 257.1, 1e4, info.max, -info.max]
    return numpy.array([*map(float, values), numpy.inf, -numpy.inf, numpy.nan], dtype)


def exact_equations(x, y):
    flags = np.arange(x.size) % 3 == 0
    attempts = [("select", (flags, x, y), {})]
    attempts += [
        (name, (x,), {"dtype": new}) for name in ("convert", "bitcast") for new in CARRIERS
    ]
    attempts += [("integer_pow", (x,), {"exponent": n}) for n in (-1, 2, 3)]
    attempts += [(n, (x, np.full_like(x, 5)), {}) for n in BY_NAME if n.startswith("shift")]
    others = BY_NAME.keys() - FUNCTIONS.keys() - {name for name, _, _ in attempts} - {"reshape"}
    attempts += [(name, operands, {}) for name in sorted(others) for operands in ((x,), (x, y))]
    for name, operands, params in attempts:
        try:
            result = BY_NAME[name](*operands, **params)
        except sg.Error:  # It has another arity, or lacks the dtype.
            continue
        if is_translatable(result):
            yield result


@pytest.mark.parametrize("dtype", CARRIERS, ids=str)
def test_exact_operations_give_what_xla_does(dtype):
    pairs = [x.ravel() for x in numpy.meshgrid(*[edge_values(dtype)] * 2)]
    names = []

    def plain(x, y):
        found = list(exact_equations(x, y))
        names[:] = [(z.primitive.name, dict(z.params)) for z in found]
        return found

    expected = run(plain, *pairs, target=OFF)
    assert len(expected) > 15
    for target in TARGETS:
        got = run(lambda x, y: list(map(in_kernel, exact_equations(x, y))), *pairs, target=target)
        for name, ours, theirs in zip(names, got, expected, strict=True):
            assert ours.dtype == theirs.dtype
            if dtypes.KINDS[ours.dtype] is dtypes.Kind.FLOAT:
                with numpy.errstate(invalid="ignore"):
                    ours, theirs = ours.astype(float), theirs.astype(float)
            numpy.testing.assert_array_equal(ours, theirs, f"{name} {target.max_instruction_set}")


def operands_of(dtype):
    info = numpy.finfo(dtype)
    sizes = 2.0 ** RNG.uniform(info.minexp + 1, info.maxexp, 4000)
    turns = numpy.concatenate([numpy.arange(1, 3000), RNG.integers(1, 8e6, 3000)]) * numpy.pi / 2
    turns = [*turns, *(RNG.integers(1, 64_000, 30_000) * numpy.pi / 2)]
    near = [1 + side * 2.0 ** -RNG.uniform(0, info.nmant, 1000) for side in (-1, 1)]
    ends = [RNG.uniform(-2, 2, 1000) + numpy.log(float(end)) for end in (info.max, info.tiny)]
    spread = [RNG.uniform(0, limit, 4000) for limit in (1, 4, 100, 1e5)]
    x = numpy.concatenate([sizes, turns, *near, *ends, *spread, [0, 1, numpy.inf, numpy.nan]])
    return numpy.concatenate([x, -x]).astype(dtype)


@pytest.mark.parametrize("target", TARGETS, ids=lambda target: target.max_instruction_set)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_elementary_functions_keep_their_ulps_everywhere(dtype, target):
    edges = [z.ravel() for z in numpy.meshgrid(*[[*edge_values(numpy.dtype(dtype)), -0.0]] * 2)]
    x = operands_of(dtype)
    x, y = (numpy.concatenate(z).astype(dtype) for z in zip((x, RNG.permutation(x)), edges))

    def arguments(name, x, y):
        return (x, y) if name in ("pow", "atan2") else (x,)

    def functions(x, y):
        return [in_kernel(BY_NAME[name](*arguments(name, x, y))) for name in FUNCTIONS]

    info, worst = numpy.finfo(dtype), {}
    with numpy.errstate(all="ignore"):
        for name, got in zip(FUNCTIONS, run(functions, x, y, target=target)):
            exact = FUNCTIONS[name](*[z.astype(numpy.longdouble) for z in arguments(name, x, y)])
            rounded = exact.astype(dtype)
            is_same = (got == rounded) | (numpy.isnan(got) & numpy.isnan(rounded))
            is_same |= abs(got - exact) <= 4 * info.tiny  # Subnormal steps are flushed.
            is_same &= (x != 0) | (rounded != 0) | (numpy.signbit(got) == numpy.signbit(rounded))
            assert is_same[(x == 0) & (rounded == 0)].all(), name
            ulps = numpy.where(is_same, 0, abs(got - exact) / numpy.spacing(abs(rounded)))
            if not ulps.max() <= ULPS.get(name, 4):
                worst[name] = ulps.max(), x[ulps.argmax()], y[ulps.argmax()]
    assert worst == {}


@pytest.mark.parametrize("dtype", CARRIERS, ids=str)
def test_reductions_of_each_dtype_give_what_xla_does(dtype):
    x = RNG.choice(edge_values(dtype)[: 7 if dtype.kind not in "iu" else None], (40, 50))
    x = numpy.sign(x) if dtypes.KINDS[dtype] is dtypes.Kind.FLOAT else x

    def reductions(x):
        results = []
        for primitive, axis in itertools.product(translations.REDUCTIONS, (0, 1)):
            if "arg" in primitive.name:
                results += [primitive(x, axis=axis, dtype=d) for d in (dtypes.I8, dtypes.I64)]
            elif dtype != dtypes.BOOL or "_m" in primitive.name:
                total = primitive(x, axes=(axis,))
                results += [total, x == np.expand_dims(total, axis)]
        return results

    assert calls(reductions, x)
    for ours, theirs in zip(run(reductions, x), run(reductions, x, target=OFF), strict=True):
        assert ours.dtype == theirs.dtype and ours.tolist() == theirs.tolist()


def test_what_would_round_twice_or_saturate_is_left_to_xla():
    def conversions(x, i):
        pairs = [(x, dtypes.BF16), (x, dtypes.I32), (i, dtypes.F16), (x, dtypes.C64)]
        assert not any(is_translatable(convert_p(y, dtype=dtype)) for y, dtype in pairs)
        assert not is_translatable(BY_NAME["shift_left"](i, i))

    sg.trace(conversions, sg.f64[4], sg.i32[4])
