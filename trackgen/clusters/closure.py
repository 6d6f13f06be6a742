"""The transitive closure of a dot-plot: every base is sent to the first copy of itself.

That position is the base's column. `~column` stands for it on the opposite strand, so that
along any gapless copy, forward or inverted, the numbers rise by one.
"""

import numpy as np

from trackgen.clusters.dotplot import DotPlot, Sequences
from trackgen.jit import Bools, Ints, Ints32, Records, kernel

# Alignments place small gaps differently, and merging columns on every disagreement would fold
# a sequence onto itself. Only a lasting disagreement about far-apart columns is a missed homology.
_FAR = 200
_LASTING = 100


def close(sequences: Sequences, plot: DotPlot, repeats: Bools) -> Ints32:
    """The column of each base. Where alignments disagree, the more similar pair decides."""
    columns = np.arange(len(sequences.letters), dtype=np.int32)
    plot = plot.take(np.argsort(plot.identity(sequences), kind="stable"))
    _point_back(columns, plot.blocks)
    _resolve(columns)
    _merge_missed(columns, plot.blocks, plot.edges, repeats)
    _resolve(columns)
    return columns


@kernel
def _point_back(columns: Ints32, blocks: Records) -> None:
    for block in blocks:
        for k in range(block["size"]):
            first, second = block["first"] + k, block["second"] + block["step"] * k
            if first != second:
                earlier = min(first, second)
                columns[max(first, second)] = earlier if block["step"] > 0 else ~earlier


@kernel
def _follow(columns: Ints32, signed: int) -> int:
    while True:
        onward = columns[signed] if signed >= 0 else ~columns[~signed]
        if onward == signed:
            return signed
        signed = onward


@kernel
def _resolve(columns: Ints32) -> None:
    for position in range(len(columns)):
        columns[position] = _follow(columns, position)


@kernel
def _merge_missed(columns: Ints32, blocks: Records, edges: Ints, repeats: Bools) -> None:
    streak = np.empty((_LASTING, 2), np.int64)
    for alignment in range(len(edges) - 1):
        count = 0
        for block in blocks[edges[alignment] : edges[alignment + 1]]:
            for k in range(block["size"]):
                first, second = block["first"] + k, block["second"] + block["step"] * k
                if repeats[first] and count < _LASTING:
                    continue
                second = second if block["step"] > 0 else ~second
                if abs(_follow(columns, first) - _follow(columns, second)) < _FAR:
                    count = 0
                    continue
                if count < _LASTING:
                    streak[count, 0], streak[count, 1] = first, second
                else:
                    _merge(columns, first, second)
                count += 1
                if count == _LASTING:
                    for pair in streak:
                        _merge(columns, pair[0], pair[1])


@kernel
def _merge(columns: Ints32, one: int, other: int) -> None:
    one, other = _follow(columns, one), _follow(columns, other)
    if max(one, ~one) < max(other, ~other):
        one, other = other, one
    if max(one, ~one) != max(other, ~other):
        columns[max(one, ~one)] = other if one >= 0 else ~other
