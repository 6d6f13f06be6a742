"""Indels, substitutions and ages, against the toy's columns taken one at a time."""

from collections import Counter
from itertools import groupby

import numpy as np
import pytest

from tests.tracks.toy import CHOSEN, REFERENCE, TREE
from trackgen.alignment.states import GAP

ON = pytest.mark.parametrize("on", [REFERENCE, *CHOSEN])


def branches_below(on):
    return [
        child for node in (CHOSEN if on == REFERENCE else [on]) for child in TREE.children[node]
    ]


@ON
def test_indels_cover_the_bases_that_were_gained_and_lost(toy, hub, on):
    rows = hub.rows(on, "indels.bb")
    branches = branches_below(on) + [on] * (on not in (REFERENCE, TREE.root))
    assert {row["branch"] for row in rows} == {TREE.names[branch] for branch in branches}
    assert len({row["name"].upper() for row in rows}) == len(rows)
    for branch in branches:
        parent = TREE.parent[branch]
        for holder, other, side, kind in [
            (branch, parent, "child", "insertion"),
            (parent, branch, "parent", "deletion"),
        ]:
            changed = toy.has[holder] & (toy.state[other] == GAP)
            own = [r for r in rows if (r["branch"], r["basesIn"]) == (TREE.names[branch], side)]
            assert {row["type"] for row in own} <= {"unknown" if parent == TREE.root else kind}
            covered = [at for row in own for at in range(row["start"], row["end"])]
            want = sorted(toy.at[on, changed & toy.has[on]])
            if on == holder:
                assert covered == want
                phred = toy.along(on, toy.event_phred[branch])
                for row in own:
                    assert int(row["length"]) == row["end"] - row["start"]
                    assert int(row["confidence"]) == phred[row["start"] : row["end"]].min()
            elif on == other:
                assert not covered
                assert {row["start"] for row in own} <= set(toy.left[on, changed])
            else:
                assert set(covered) <= set(want)
            # pyBigWig misses an event at either end of a contig.
            total = (changed & (toy.left[on] >= 0)).sum()
            assert 0.9 * total <= sum(int(row["length"]) for row in own) <= total


@ON
def test_substitutions(toy, hub, on):
    want = []
    for child in branches_below(on):
        parent = TREE.parent[child]
        genome = f"{toy.genome(parent).upper()} "
        old, new = (toy.letters(node, on).tobytes().decode().upper() for node in (parent, child))
        phred = np.minimum(toy.phred[parent], toy.phred[parent if child in TREE.leaves else child])
        for column in np.flatnonzero(toy.has[on]):
            if old[column] != new[column] and {old[column], new[column]} <= set("ACGT"):
                at = toy.at[parent, column]
                cpg = "CG" in (genome[at - 1] + genome[at], genome[at : at + 2])
                fields = old[column], new[column], str(phred[column]), str(int(cpg))
                want.append((toy.at[on, column], TREE.names[child], *fields))
    keys = "start", "branch", "from", "to", "confidence", "cpg"
    got = [tuple(row[key] for key in keys) for row in hub.rows(on, "substitutions.bb")]
    assert Counter(got) == Counter(want)


def test_age(toy, hub):
    def age(column):
        node = REFERENCE
        while node != TREE.root and toy.has[TREE.parent[node], column]:
            node = TREE.parent[node]
        known = TREE.parent[node] not in (-1, TREE.root)
        inserted = known and toy.state[TREE.parent[node], column] == GAP
        return TREE.names[node], "inserted" if inserted else "unknown"

    columns, want = np.flatnonzero(toy.has[REFERENCE]), []
    bases = enumerate(zip(toy.at[REFERENCE, columns], map(age, columns), strict=True))
    for (_, label), run in groupby(bases, lambda base: (base[1][0] - base[0], base[1][1])):
        positions = [at for _, (at, _) in run]
        if label != ("ref", "unknown"):
            want.append((positions[0], positions[-1] + 1, *label))
    rows = hub.rows(REFERENCE, "age.bb")
    assert [(row["start"], row["end"], row["branch"], row["origin"]) for row in rows] == want
