import numpy
import pytest

import sgraph as sg
import sgraph.numpy as np
from sgraph import nn, random
from tests import oracles
from tests.run_time import assert_refuses

KEY = random.key(0)


LOSSES = [
    nn.binary_cross_entropy,
    nn.cross_entropy,
    nn.huber_loss,
    nn.kl_divergence,
    nn.l1_loss,
    nn.mse_loss,
]


def test_terms_that_do_not_count_may_hold_anything():
    def results(x, y, where):
        def one(loss):
            mask = where if loss in (nn.cross_entropy, nn.kl_divergence) else where[:, None]
            return sg.value_and_grad(loss)(x, y, where=mask), loss(x[:1], y[:1])

        return list(map(one, LOSSES))

    x = numpy.array([[1, 2], [numpy.nan, numpy.inf]])
    y = numpy.array([[0.3, 0.7], [numpy.nan, -5]])
    run = oracles.compiled(results, x, y, numpy.ones(2, bool), quick=True)
    for (value, gradient), expected in run(x, y, numpy.array([True, False])):
        oracles.assert_trees_close(value, expected)
        assert numpy.isfinite(gradient).all() and not gradient[1].any()
    for (value, gradient), _ in run(x, y, numpy.zeros(2, bool)):
        assert value == 0 and not gradient.any()


def test_impossible_classes_cost_nothing():
    def results(x, labels):
        sure = np.eye(2)[1]
        return nn.cross_entropy(x, labels, reduction="none"), [
            sg.value_and_grad(nn.cross_entropy)(x[0], labels[0]),
            sg.value_and_grad(nn.cross_entropy)(x[0], sure),
            sg.value_and_grad(nn.kl_divergence)(x[0], sure),
            sg.value_and_grad(nn.binary_cross_entropy)(x[0, :1], sure[:1]),
        ]

    x, labels = numpy.tile([-numpy.inf, 3], (2, 1)), numpy.array([1, 0], "int8")
    terms, certain = oracles.run(results, x, labels, quick=True)
    numpy.testing.assert_array_equal(terms, [0, numpy.inf])
    assert not any(x.any() for x in sg.tree.leaves(certain))


@pytest.mark.parametrize("loss", LOSSES)
def test_bad_arguments(loss):
    x = np.ones((3, 1))
    with pytest.raises(sg.ShapeError, match=rf"{loss.__name__}: .* got f32\[3\]"):
        loss(x, np.ones(3))
    with pytest.raises(sg.ArgumentError, match='"mean", "sum" or "none"'):
        loss(x, x, reduction="avg")
    with pytest.raises(sg.TypeMismatchError, match="bools as where"):
        loss(x, x, where=x)


def test_there_is_one_weight_for_each_class():
    with pytest.raises(sg.ShapeError, match="expected 3 class_weights"):
        nn.cross_entropy(np.ones((2, 3)), [0, 1], class_weights=[1, 2])


LOGITS = numpy.zeros((2, 3))


@pytest.mark.parametrize("options", [{}, {"class_weights": [1, 2, 3], "label_smoothing": 0.1}])
@pytest.mark.parametrize("transform", [lambda f: f, sg.grad])
def test_a_label_out_of_range_raises(transform, options):
    loss = lambda labels: transform(nn.cross_entropy)(LOGITS, labels, **options)
    assert_refuses(loss, [0, 2], [[1, -100], [-1, 0], [3, 0], [2**32, 0]], "from 0 to 2.*where=")


def test_a_label_that_does_not_count_is_not_checked():
    gradient = lambda labels: sg.grad(nn.cross_entropy)(LOGITS, labels, where=labels != -100)
    got = assert_refuses(gradient, [1, -100], [[3, -100]], "from 0 to 2", known=False)
    oracles.assert_close(got, [[1 / 3, -2 / 3, 1 / 3], [0, 0, 0]])
    oracles.assert_close(oracles.run(lambda: gradient(numpy.array([1, -100])), quick=True), got)


@pytest.mark.parametrize("loss", [nn.binary_cross_entropy, nn.cross_entropy, nn.kl_divergence])
def test_a_target_that_is_no_probability_raises(loss):
    gradient = lambda targets: sg.grad(loss)(np.zeros(2), targets)
    bad = [[-1, 1], [0, 1.01], [numpy.nan, 0]]
    assert_refuses(gradient, numpy.float32([0, 1 + 2**-23]), bad, "targets from 0 to 1")


def test_invalid_weights_raise():
    bad = [[1, -1, 1], [1, 1, numpy.nan], [numpy.inf, 1, 1]]
    weighted = lambda w: nn.cross_entropy(LOGITS, [0, 1], class_weights=w)
    assert_refuses(weighted, [1.0, 0, 2], bad, "finite class_weights")
    weighted = lambda w: nn.binary_cross_entropy(LOGITS, LOGITS, positive_weight=w)
    assert_refuses(weighted, [1.0, 0, 2], bad, "finite positive_weight")
