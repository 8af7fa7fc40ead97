"""Tensor parallelism on a 2 by 2 mesh: one axis splits the hidden units, the other the batch."""

import functools
from typing import Any

from absl import app

import sgraph as sg
from examples import mlp, parallel
from sgraph import collectives as cc
from sgraph import nn

DATA, MODEL = sg.Axis("data", 2), sg.Axis("model", 2)
# The axis of each weight that runs over the hidden units. The last bias has none.
HIDDEN_DIMS: Any = [nn.Linear(weight=1, bias=0), nn.Linear(weight=0, bias="none")]


def loss(params: mlp.Params, batch: mlp.Examples) -> sg.Tracer:
    first, second = params
    hidden = nn.relu(first(cc.replicated.enter(batch.images, MODEL)))
    logits = cc.replicated.reduce(hidden @ second.weight, MODEL) + second.bias
    return nn.cross_entropy(logits, batch.labels)


def step(state: mlp.State, batch: mlp.Examples) -> tuple[mlp.State, mlp.Params]:
    gradients = cc.pmean(sg.grad(loss)(state.params, batch), DATA)
    return mlp.adam(state, gradients, parallel.RATE), gradients


def plan() -> parallel.Plan:
    mesh = sg.Mesh(DATA, MODEL)

    def place(state: mlp.State) -> list[Any]:
        leaves, structure = sg.tree.flatten(state)
        adam_dims = state.adam._replace(steps="none", mean=HIDDEN_DIMS, square=HIDDEN_DIMS)
        dims = sg.tree.leaves(mlp.State(HIDDEN_DIMS, adam_dims))
        parts = [
            mesh.replicate(x) if dim == "none" else mesh.split(x, MODEL, dim)
            for x, dim in zip(leaves, dims)
        ]
        return [sg.tree.unflatten(structure, own) for own in zip(*parts)]

    def join(replicas: list[mlp.Params]) -> Any:
        return sg.tree.map(
            lambda dim, *parts: (
                mesh.fetch(parts, ()) if dim == "none" else mesh.fetch(parts, MODEL, dim)
            ),
            HIDDEN_DIMS,
            *replicas,
        )

    return parallel.Plan(mesh, DATA, place, step, join)


if __name__ == "__main__":
    app.run(functools.partial(parallel.main, plan))
