"""Data parallelism in which each replica keeps Adam's moments for only a part of each weight."""

import functools
from typing import Any

from absl import app

import sgraph as sg
from examples import mlp, parallel
from sgraph import collectives as cc

DATA = sg.Axis("data", 2)


def step(state: mlp.State, batch: mlp.Examples) -> tuple[mlp.State, mlp.Params]:
    summed = cc.reduce_scatter(sg.grad(mlp.loss)(state.params, batch), DATA)
    gradients = sg.tree.map(lambda g: g / DATA.size, summed)
    own = mlp.adam(
        state._replace(params=cc.replicated.split(state.params, DATA)), gradients, parallel.RATE
    )
    return own._replace(params=cc.all_gather(own.params, DATA)), gradients


def plan() -> parallel.Plan:
    mesh = sg.Mesh(DATA)

    def place(state: mlp.State) -> list[Any]:
        moments = (mesh.split(moment, DATA) for moment in (state.adam.mean, state.adam.square))
        adams = map(type(state.adam), mesh.replicate(state.adam.steps), *moments)
        return list(map(mlp.State, mesh.replicate(state.params), adams))

    return parallel.Plan(mesh, DATA, place, step, join=lambda each: mesh.fetch(each, ()))


if __name__ == "__main__":
    app.run(functools.partial(parallel.main, plan))
