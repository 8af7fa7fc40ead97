"""Data parallelism: every replica has all the weights and a part of the batch.

With --distributed, under mpiexec, each process is a replica. Only the mesh's client differs.
"""

import itertools
import os
from collections.abc import Sequence

import numpy
from absl import app, flags

import sgraph as sg
from examples import mlp, parallel, training
from sgraph import checkpoint
from sgraph import collectives as cc

_DISTRIBUTED = flags.DEFINE_bool("distributed", False, "Joins the processes of mpiexec.")
_REPLICAS = flags.DEFINE_integer("replicas", 4, "With mpiexec, as many as its -n.", lower_bound=1)
_CHECKPOINT = flags.DEFINE_string("checkpoint", "", "Saved after each epoch, and resumed from.")


def plan(replicas: int = 4, client: sg.Client | None = None) -> parallel.Plan:
    data = sg.Axis("data", replicas)
    mesh = sg.Mesh(data, client=client)

    def step(state: mlp.State, batch: mlp.Examples) -> tuple[mlp.State, mlp.Params]:
        gradients = cc.pmean(sg.grad(mlp.loss)(state.params, batch), data)
        return mlp.adam(state, gradients, parallel.RATE), gradients

    return parallel.Plan(mesh, data, mesh.replicate, step, join=lambda each: mesh.fetch(each, ()))


def main(argv: Sequence[str]) -> None:
    if argv[1:]:
        raise app.UsageError(f"expected no arguments, got {argv[1:]}")
    spread = plan(_REPLICAS.value, sg.distributed_client() if _DISTRIBUTED.value else None)
    is_first, path = 0 in spread.mesh.addressable_replicas, training.output_path(_CHECKPOINT.value)
    rng = numpy.random.default_rng(flags.FLAGS.seed)
    digits, test = mlp.load_digits(rng)
    state, done = mlp.initial_state(rng, parallel.SIZES), 0
    if path and os.path.exists(path):
        state, done = checkpoint.load(path, like=(state, done))
    if is_first and done:
        print(f"resuming after epoch {done}", flush=True)

    states, train = spread.place(state), parallel.Trainer(spread)
    # Every process draws the same batches, also for the epochs that are done.
    epochs = (list(mlp.batches(rng, digits, flags.FLAGS.batch)) for _ in range(flags.FLAGS.epochs))
    for epoch, batches in itertools.islice(enumerate(epochs, 1), done, None):
        states, _ = train(states, batches)
        if path:
            state = spread.mesh.fetch(states, ())  # Every process takes part, and one saves.
            if is_first:
                checkpoint.save(path, (state, epoch))
    if is_first:
        print(f"test accuracy {mlp.accuracy(states[0].params, test):.3f}")


if __name__ == "__main__":
    training.run(main)
