import numpy
import pytest

import sgraph as sg
from sgraph.primitives.preconditions import require, require_range


def test_a_precondition_becomes_a_check():
    run = sg.jit(lambda x, i: require(x, x > 0, "not positive") + require_range(i, 0, 2, "outside"))
    one, two = numpy.float32(1), numpy.int32(2)
    assert float(run(one, two)) == 3
    for args, message in [((-one, two), "not positive"), ((one, -two), "outside")]:
        with pytest.raises(sg.CheckError, match=message):
            run(*args).wait()
