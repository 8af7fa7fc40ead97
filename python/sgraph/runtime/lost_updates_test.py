import dataclasses

import numpy
import pytest

import sgraph as sg

X = numpy.float32([1, 3])


@dataclasses.dataclass
class Norm:
    mean: object

    def __call__(self, x):
        self.mean = 0.9 * self.mean + 0.1 * x.mean()
        return x - x.mean()


def descend(params):
    params["w"] = params["w"] - 1


def test_an_update_that_nothing_could_see_raises():
    with pytest.raises(sg.TracerError, match=r"assigns to norm\.mean.*Return the new value"):
        sg.jit(lambda norm, x: norm(x))(Norm(0.0), X)
    with pytest.raises(sg.TracerError, match=r"descend assigns to params\['w'\]"):
        sg.jit(descend)({"w": X})


def test_a_copy_may_be_returned_or_used_as_scratch_space():
    def first_of_scaled(batch):
        for key in batch:
            batch[key] = batch[key] / 2
        return batch.pop("x") + batch["y"]

    batch = {"x": X, "y": X, "unused": X}
    assert sg.jit(first_of_scaled)(batch).numpy().tolist() == [1, 3] and batch["x"] is X
    assert sg.jit(lambda p: descend(p) or p)({"w": X})["w"].numpy().tolist() == [0, 2]
    assert float(sg.jit(lambda n, x: (n(x), n))(Norm(0.0), X)[1].mean) == pytest.approx(0.2)
