import numpy
import pytest
from numpy.lib.stride_tricks import as_strided

import sgraph as sg
import sgraph.numpy as np
from sgraph.passes.kernels.strided_views import strided_view

SHAPES = [(4, 6, 3), (2, 2, 6, 3), (24, 3), (3, 8, 1, 3), (6, 12), (72,), (2, 3, 2, 3, 2)]


def view_of(function, x, shape, **options):
    """The number of steps that the view skips, and its strides."""
    found = []

    def traced(x):
        chain = function(x)
        source, strides = strided_view(chain[-1], shape, **options)
        found.extend([next(i for i, y in enumerate(chain[::-1]) if y is source), strides])

    sg.trace(traced, x)
    return found


@pytest.mark.parametrize("seed", range(4))
def test_the_strides_reach_the_same_elements(seed):
    for case in range(50):

        def chain(np, x, case=case):
            rng, values = numpy.random.default_rng([seed, case]), [x]
            for step in rng.integers(3, size=4):
                if step == 0:
                    x = x.reshape(SHAPES[rng.integers(len(SHAPES))])
                elif step == 1:
                    x = x.transpose(rng.permutation(x.ndim).tolist())
                else:
                    x = np.flip(x, int(rng.integers(x.ndim)))
                values.append(x)
            return values

        x, shape = numpy.arange(72, dtype="int8").reshape(SHAPES[0]), SHAPES[case % len(SHAPES)]
        skipped, strides = view_of(lambda x: chain(np, x), x, shape)
        arrays = chain(numpy, x)
        start = sum((1 - size) * min(stride, 0) for size, stride in zip(shape, strides))
        stored = arrays[-1 - skipped].flatten()
        assert (as_strided(stored[start:], shape, strides) == arrays[-1].reshape(shape)).all()


def test_axes_that_are_merged_and_split_again():
    def swapped(x):
        return [x, y := x.transpose(2, 1, 0), y.reshape(5, 12)]

    assert view_of(swapped, sg.f32[3, 4, 5], (5, 4, 3)) == [2, (1, 5, 20)]
    assert view_of(swapped, sg.f32[3, 4, 5], (5, 12)) == [1, (12, 1)]
    assert view_of(swapped, sg.f32[3, 4, 5], (5, 4, 3), stops=lambda x: True) == [0, (12, 3, 1)]
