"""branches.tsv: what happened on each branch of the tree."""

import csv
from collections.abc import Sequence
from concurrent.futures import Executor, Future
from pathlib import Path

import numpy as np

from trackgen.ancestors.order.events import KINDS
from trackgen.ancestors.reconstruction import Reconstruction
from trackgen.ancestors.runs import GAIN, INDELS, LOSS, lengths
from trackgen.jit import Ints

HEADER = (
    "branch parent length substitutions insertions inserted_bases deletions deleted_bases direction"
    " inversions transpositions translocations fusions fissions duplications complex"
)
WINDOW = 1 << 25


def count_indels(reconstruction: Reconstruction, executor: Executor) -> list[Future[Ints]]:
    """By branch: insertions and their bases, then deletions and theirs."""
    return [
        executor.submit(_count, reconstruction, branch)
        for branch in range(reconstruction.tree.root)
    ]


def _count(reconstruction: Reconstruction, branch: int) -> Ints:
    parent, counts = int(reconstruction.tree.parent[branch]), np.zeros(4, np.int64)
    for window in reconstruction.assembly(parent).windows(WINDOW):
        runs = reconstruction.runs(parent, branch, parent, *window, INDELS)
        gains, losses = (lengths(runs)[runs["kind"] == kind] for kind in (GAIN, LOSS))
        counts += [len(gains), gains.sum(), len(losses), losses.sum()]
    return counts


def write_branches(
    path: Path, reconstruction: Reconstruction, indels: Sequence[Future[Ints]]
) -> None:
    tree = reconstruction.tree
    substitutions = np.sum([shard.read("substitutions") for shard in reconstruction.shards], axis=0)
    events = reconstruction.rearrangements[reconstruction.rearrangements["opens"]]
    rearranged = np.zeros((len(tree), len(KINDS)), np.int64)
    np.add.at(rearranged, (events["branch"], events["kind"]), 1)
    with path.open("w", encoding="utf-8", newline="") as handle:
        table = csv.writer(handle, delimiter="\t", lineterminator="\n")
        table.writerow(HEADER.split())
        for branch in reversed(range(tree.root)):
            names = tree.names[branch], tree.names[tree.parent[branch]]
            counts = substitutions[branch], *indels[branch].result()
            direction = "unknown" if tree.undirected[branch] else "known"
            length = f"{tree.lengths[branch]:.6g}"
            table.writerow([*names, length, *counts, direction, *rearranged[branch]])
