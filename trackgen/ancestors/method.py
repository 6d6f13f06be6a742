"""One shard from start to finish: who had a base, which base, and how sure."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trackgen.alignment.columns import Columns
from trackgen.alignment.states import BASE, UNKNOWN
from trackgen.ancestors.bases import call_bases
from trackgen.ancestors.confidence import Calibration, Quality
from trackgen.ancestors.history import POSTERIOR_SCALE
from trackgen.ancestors.indels.history import infer_presence
from trackgen.ancestors.indels.lattice import Costs
from trackgen.ancestors.indels.tally import count_events
from trackgen.ancestors.signs import Signs
from trackgen.dna import GAP_LETTER, LOWER_CASE
from trackgen.jit import Bools, Bytes, Ints, Ints32, inner_kernel, kernel
from trackgen.phylo.models import Model, Process
from trackgen.phylo.tree import Tree

LEAST_CPG = 1.5  # a weaker effect changes no call worth the time


@dataclass(frozen=True, eq=False)
class Method:
    """All that was fitted or chosen. The tree has branch lengths."""

    tree: Tree
    model: Model
    cpg: float
    costs: Costs
    quality: Quality
    indels: str

    @cached_property
    def calibration(self) -> Calibration:
        return Calibration.load(self.quality)

    @cached_property
    def alone(self) -> Process:
        return self.model.process(self.tree.lengths)

    @cached_property
    def paired(self) -> Process | None:
        return (
            self.model.pair_process(self.tree.lengths, self.cpg) if self.cpg >= LEAST_CPG else None
        )


@dataclass(frozen=True)
class Wanted:
    """What to keep of each shard, by node."""

    text: list[int]
    confidence: list[int]
    posteriors: list[int]
    events: list[int]  # confidence in those of the branch above


def reconstruct_shard(method: Method, columns: Columns, wanted: Wanted) -> dict[str, NDArray[Any]]:
    """The arrays that `History` reads, and counts by piece and by branch."""
    tree, core, span = method.tree, columns.core_segments, columns.core
    presence = infer_presence(tree, columns, method.costs, method.indels)
    inner = presence.state[tree.n_leaves :]
    bases = call_bases(tree, method.alone, method.paired, columns, inner, wanted.posteriors)
    signs = Signs(tree, columns, presence)
    phred = method.calibration.base_phred(signs, bases.calls, wanted.confidence)

    edges = columns.edges[core.start : core.stop + 1].clip(span.start, span.stop) - span.start
    pieces, events = columns.pieces[core], count_events(tree, columns, presence.state)
    state = np.ascontiguousarray(presence.state[:, core])
    text = np.empty((len(tree), edges[-1]), np.uint8)
    text[: tree.n_leaves] = columns.text[:, span]
    tallies = np.zeros((2, len(inner), pieces[-1] - pieces[0] + 1), np.int64)
    _spell(bases.calls, columns.masked[span], edges, state, pieces, text, tallies)
    anchors = _core_anchors(columns)
    return {
        "edges": edges,
        "pieces": pieces,
        "state": state,
        "event_phred": method.calibration.event_phred(signs, wanted.events),
        "text": text if len(wanted.text) == len(tree) else text[wanted.text],
        "phred": phred,
        "posteriors": np.rint(np.minimum(bases.posteriors, 1) * POSTERIOR_SCALE).astype(np.uint16),
        "anchors": anchors[1:],
        "anchor_rows": np.searchsorted(anchors[0], np.arange(tree.n_leaves + 1)),
        "piece_range": pieces[[0, -1]],
        "piece_bases": tallies,  # [(all, called), ancestor, piece]
        "substitutions": _count_substitutions(tree.parent, text),
        "indels": np.stack([events.counts, events.bases], axis=2),
    }


def _core_anchors(columns: Columns) -> Ints:
    """The leaves' anchors inside the core, with each one's last before it moved up to its edge."""
    leaf, segment = columns.anchors[:2]
    start, stop = columns.core_segments.start, columns.core_segments.stop
    outdone = np.append((leaf[1:] == leaf[:-1]) & (segment[1:] <= start), False)
    anchors: Ints = np.ascontiguousarray(columns.anchors[:, ~outdone & (segment < stop)])
    _advance(anchors, columns.edges, columns.state, start, columns.core.start)
    return anchors


@kernel
def _advance(anchors: Ints, edges: Ints32, state: Bytes, start: int, column: int) -> None:
    for i in range(anchors.shape[1]):
        for segment in range(anchors[1, i], start + 1 if anchors[2, i] != -1 else 0):
            size = (min(edges[segment + 1], column) - edges[segment]) * (
                state[anchors[0, i], segment] & 1
            )
            anchors[2, i] += -size if anchors[3, i] else size
        anchors[1, i] = max(anchors[1, i] - start, 0)


@kernel
def _spell(
    calls: Bytes,
    masked: Bools,
    edges: Ints32,
    state: Bytes,
    pieces: Ints32,
    text: Bytes,
    tallies: Ints,
) -> None:
    leaves, lower = len(text) - len(calls), masked.view(np.uint8)
    for ancestor in range(len(calls)):
        source, out, states = calls[ancestor], text[leaves + ancestor], state[leaves + ancestor]
        for i in range(len(source)):
            base = np.uint8(source[i] & 3)  # a table or a choice of ACGT would not vectorise
            out[i] = 65 + 2 * base + 2 * (base > 1) + 11 * (base > 2) + LOWER_CASE * lower[i]
        for segment in range(len(states)):
            size, piece = edges[segment + 1] - edges[segment], pieces[segment] - pieces[0]
            tallies[0, ancestor, piece] += size * (states[segment] & 1)
            if states[segment] == BASE:
                tallies[1, ancestor, piece] += size
                continue
            for i in range(edges[segment], edges[segment + 1]):
                out[np.uint32(i)] = 78 if states[segment] == UNKNOWN else GAP_LETTER


@inner_kernel
def _plain(letter: np.uint8) -> bool:
    return bool((letter == 97) | (letter == 99) | (letter == 103) | (letter == 116))


@kernel
def _count_substitutions(parent: Ints32, text: Bytes) -> Ints:
    counts = np.zeros(len(parent), np.int64)
    for branch in range(len(parent) - 1):
        for start in range(0, text.shape[1], 1 << 15):
            above, below = text[parent[branch], start : start + (1 << 15)], text[branch, start:]
            count = np.uint16(0)
            for i in range(len(above)):
                a, b = np.uint8(above[i] | LOWER_CASE), np.uint8(below[i] | LOWER_CASE)
                count = np.uint16(count + ((a != b) & _plain(a) & _plain(b)))
            counts[branch] += count
    return counts
