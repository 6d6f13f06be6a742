"""branches.tsv: what happened on each branch of the tree."""

import csv
from pathlib import Path

import numpy as np

from trackgen.ancestors.indels.scenarios import DELETION, INSERTION
from trackgen.ancestors.order.events import KINDS
from trackgen.ancestors.reconstruction import Reconstruction

HEADER = (
    "branch parent length substitutions insertions inserted_bases deletions deleted_bases direction"
    " inversions transpositions translocations fusions fissions duplications complex"
)


def write_branches(path: Path, reconstruction: Reconstruction) -> None:
    tree = reconstruction.tree
    substitutions, indels = np.zeros(len(tree), np.int64), np.zeros((len(tree), 2, 2), np.int64)
    for shard in reconstruction.shards:
        substitutions += shard.read("substitutions")
        indels += shard.read("indels")
    events = reconstruction.rearrangements[reconstruction.rearrangements["opens"]]
    rearranged = np.zeros((len(tree), len(KINDS)), np.int64)
    np.add.at(rearranged, (events["branch"], events["kind"]), 1)
    with path.open("w", encoding="utf-8", newline="") as handle:
        table = csv.writer(handle, delimiter="\t", lineterminator="\n")
        table.writerow(HEADER.split())
        for branch in reversed(range(tree.root)):
            names = tree.names[branch], tree.names[tree.parent[branch]]
            counts = substitutions[branch], *indels[branch, INSERTION], *indels[branch, DELETION]
            direction = "unknown" if tree.undirected[branch] else "known"
            length = f"{tree.lengths[branch]:.6g}"
            table.writerow([*names, length, *counts, direction, *rearranged[branch]])
