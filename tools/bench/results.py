"""A benchmark's results, as a Markdown table and as a chart."""

import os
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from tools.bench.timing import summary


class Result(NamedTuple):
    """Samples of one cost on each side; less is better."""

    name: str
    sgraph: Sequence[float]
    jax: Sequence[float]
    unit: str = "seconds"

    @property
    def ratio(self) -> float:
        return statistics.median(self.jax) / statistics.median(self.sgraph)


def line(result: Result) -> str:
    name, ours, theirs, unit = result
    cells = [name, summary(ours, unit), summary(theirs, unit), f"{result.ratio:.2f}"]
    return f"| {' | '.join(cells)} |"


def geometric_mean(name: str, results: Sequence[Result]) -> str:
    mean = statistics.geometric_mean(result.ratio for result in results)
    return f"| {name} | | | {mean:.2f} |"


def draw(results: Sequence[Result], path: str) -> None:
    """Writes a PNG file with a bar for each ratio."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 1 + 0.26 * len(results)), layout="constrained")
    axes, ratios = figure.subplots(), [result.ratio for result in results]
    colours = ["tab:blue" if ratio >= 1 else "tab:orange" for ratio in ratios]
    names = [result.name.replace("`", "") for result in results]
    bars = axes.barh(names, [ratio - 1 for ratio in ratios], left=1, color=colours)
    axes.bar_label(bars, [f"{ratio:.2f}" for ratio in ratios], padding=3, fontsize=8)
    axes.set(xscale="log", xlabel="JAX's cost over SGraph's", ylim=(len(results) - 0.4, -0.6))
    axes.set_xlim(min(0.5, *ratios) / 2, max(2, *ratios) * 2)
    axes.xaxis.set_major_formatter("{x:g}")
    figure.savefig(draft := f"{path}.draft", format="png", dpi=90)
    os.replace(draft, path)
