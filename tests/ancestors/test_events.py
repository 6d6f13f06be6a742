import numpy as np
import pytest

from tests.support import reconstruct
from trackgen.ancestors.runs import GAIN, INDELS, LOSS, UPPER_UNALIGNED, lengths


def whole(found, node):
    return 0, int(found.assembly(node).offsets[-1])


def positions(parts, node):
    """Of each column, in a node that is all on the forward strand."""
    return np.concatenate(
        [
            np.repeat(part.places(node).start - part.edges[:-1], np.diff(part.edges))
            + np.arange(part.edges[-1])
            for part in parts
        ]
    )


@pytest.mark.parametrize("indels", ["probabilistic", "greedy"])
def test_replaying_a_branchs_events_gives_the_childs_columns(tmp_path, indels):
    found = reconstruct(tmp_path, indels=indels, shard_width=7000)
    tree, events = found.tree, 0
    parts = list(found.histories(found.reference, *whole(found, found.reference)))
    rows = [np.concatenate([part.text(node) for part in parts]) for node in range(len(tree))]
    for child in range(tree.root):
        parent = int(tree.parent[child])
        above, below = (np.flatnonzero(rows[node] != ord("-")) for node in (parent, child))
        places = positions(parts, child)[below]
        runs = found.runs(parent, child, parent, *whole(found, parent), INDELS | UPPER_UNALIGNED)
        columns = set(above.tolist())
        for run in runs:
            if run["kind"] in (LOSS, UPPER_UNALIGNED):
                columns -= set(above[run["upper_start"] : run["upper_end"]].tolist())
            elif run["kind"] == GAIN:
                columns |= set(
                    below[(run["lower_start"] <= places) & (places < run["lower_end"])].tolist()
                )
        assert sorted(columns) == below.tolist()
        events += len(runs)
    assert events > 1000


@pytest.mark.parametrize("width", [300, 100_000])
def test_counts_by_branch_are_those_of_the_runs(tmp_path, width):
    found = reconstruct(tmp_path, shard_width=width)
    counted = sum(shard.read("indels") for shard in found.shards)
    for child, parent in enumerate(found.tree.parent[:-1].tolist()):
        runs = found.runs(parent, child, parent, *whole(found, parent), INDELS)
        sizes = [lengths(runs)[runs["kind"] == kind] for kind in (LOSS, GAIN)]
        assert counted[child].tolist() == [[len(each), each.sum()] for each in sizes]
