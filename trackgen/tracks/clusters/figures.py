"""The front page's drawings: the joint dot-plot, and the events along the tree."""

import warnings
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from trackgen.clusters.dotplot import DotPlot
from trackgen.tracks.base import DataFile
from trackgen.tracks.clusters import KIND
from trackgen.tracks.clusters.regions import Cluster
from trackgen.tracks.clusters.species import COLOURS

DOT_PLOT, HISTORY = f"{KIND}/dotplot.svg", f"{KIND}/history.svg"

# Names stay text, and the same figure is the same file.
_STYLE: dict[Any, object] = {
    "svg.fonttype": "none",
    "svg.hashsalt": KIND,
    "text.parse_math": False,
    "font.size": 9,
}
_MARKERS = {"duplication": "o", "deletion": "v", "inversion": "D"}


def write_figures(hub: Path, cluster: Cluster, plot: DotPlot) -> list[DataFile]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser's fonts draw the names
        for path, figure in ((DOT_PLOT, _dot_plot(cluster, plot)), (HISTORY, _history(cluster))):
            figure.savefig(
                hub / path, metadata={"Date": None, "Creator": None}, bbox_inches="tight"
            )
    return [DataFile(path, KIND, "svg", "") for path in (DOT_PLOT, HISTORY)]


def _dot_plot(cluster: Cluster, plot: DotPlot) -> Figure:
    sequences = cluster.history.evidence.atoms.sequences
    figure, offsets = Figure(figsize=(8.5, 7)), sequences.offsets
    axes = figure.add_subplot(aspect=1, xlim=(0, offsets[-1]), ylim=(0, offsets[-1]))
    first, second = plot.spans
    lines = np.array([first, np.where(plot.reverse, second[::-1], second)]).T
    strokes = LineCollection(
        [*lines, *lines[:, :, ::-1]], cmap="viridis_r", linewidths=1.2, capstyle="round"
    )
    strokes.set(array=np.tile(100 * plot.identity(sequences), 2), clim=(70, 100))
    axes.add_collection(strokes)
    axes.plot(offsets[[0, -1]], offsets[[0, -1]], color="0.8", linewidth=0.6)
    labels = [f"{region.species}\n{region.size / 1000:,.0f} kb" for region in cluster.regions]
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks((offsets[1:] + offsets[:-1]) / 2, labels)
        axis.set_ticks(offsets, minor=True)
    axes.tick_params(length=0)
    axes.grid(which="minor", color="0.5", linewidth=0.6)
    figure.colorbar(strokes, label="Identity (%)", shrink=0.5)
    return figure


def _history(cluster: Cluster) -> Figure:
    phylogeny, nodes = cluster.history.evidence.phylogeny, range(len(cluster.history.genomes))
    events = [event for event in cluster.history.events if event.type != "speciation"]
    counts = np.bincount(np.array([event.branch for event in events], int), minlength=len(nodes))
    # A branch is as long as it has events, with room for its name.
    lengths, left, row = (
        np.maximum(counts + 1, (counts.max() + 1) / 3),
        np.zeros(len(nodes)),
        [0.0] * len(nodes),
    )
    for node in nodes:
        row[node] = float(np.mean([row[child] for child in phylogeny.children[node]] or [-node]))
    for node in reversed(nodes):
        left[phylogeny.children[node]] = left[node] + lengths[node]
    figure = Figure(figsize=(9, 0.8 + 0.7 * len(phylogeny.species)))
    axes = figure.add_subplot(ylim=(0.4 - len(phylogeny.species), 0.6))
    axes.set_axis_off()
    for node, name in enumerate(phylogeny.names):
        right, below = left[node] + lengths[node], [row[c] for c in phylogeny.children[node]]
        axes.plot(
            [left[node], right, *[right] * len(below)],
            [row[node], row[node], *below],
            "0.4",
            zorder=1,
        )
        axes.annotate(
            f"{name} ({counts[node]})",
            (right, row[node]),
            (-3, 13) if below else (5, 0),
            textcoords="offset points",
            ha="right" if below else "left",
            va="center",
        )
    for kind, marker in _MARKERS.items():
        if some := [event for event in events if event.type == kind]:
            axes.scatter(
                [
                    left[e.branch] + e.order * lengths[e.branch] / (counts[e.branch] + 1)
                    for e in some
                ],
                [row[e.branch] for e in some],
                [15 + 120 * e.length / max(e.length for e in events) for e in some],
                color=[int(part) / 255 for part in COLOURS[kind].split(",")],
                marker=marker,
                label=kind,
                edgecolors="white",
                linewidths=0.4,
            )
    if events:
        axes.legend(loc="upper left", bbox_to_anchor=(0, 0), ncols=3, frameon=False)
    return figure
