import sgraph as sg
import sgraph.numpy as np
from tests.fusions import calls


def instructions(steps, last):
    def chain(x):
        for _ in range(steps):
            x = x * x - x
        return last(x)

    return [
        len(dict(call.params["attributes"])["program"]) // 6 for call in calls(chain, sg.f32[5000])
    ]


def test_a_long_cheap_chain_stays_with_xla():
    assert instructions(5, np.max) == [12] and instructions(5, np.sin) == [13]
    assert instructions(40, np.max) == [2] and instructions(40, np.sin) == [3]
    assert instructions(5, np.exp) == []
