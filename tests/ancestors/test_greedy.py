import itertools
import math

import numpy as np
import pytest

from tests.ancestors.columns import by_column, columns_of, random_rows
from trackgen.ancestors.indels.history import infer_presence
from trackgen.ancestors.indels.rates import indel_costs
from trackgen.simulate.mammals import random_tree
from trackgen.trees import parse_tree


def transcription(tree, rows):
    """The paper's Methods, with sets and loops. Returns whether each node had each column."""
    leaves, width = set(tree.leaves), len(rows[0])
    under = [set(range(*span)) for span in tree.spans]
    gaps = {(leaf, c) for leaf in leaves for c in range(width) if rows[leaf][c] == "-"}
    events = []
    for branch, insertion in itertools.product(range(tree.root), (False, True)):
        side = leaves - under[branch] if insertion else under[branch]
        empty = [all((leaf, c) in gaps for leaf in side) for c in range(width)]
        for fits, run in itertools.groupby(range(width), empty.__getitem__):
            span = list(run)
            if fits:
                repetitive = sum(any(row[c].islower() for row in rows) for c in span) / len(span)
                cost = 1 + 0.01 * math.log(len(span)) - 0.01 * tree.lengths[branch]
                cost -= 0.5 if insertion and repetitive > 0.9 else 0
                events.append((branch, insertion, span, set(itertools.product(side, span)), cost))

    had, unexplained = np.ones((len(tree), width), bool), set(gaps)
    while unexplained:
        branch, insertion, span, explains, _ = max(
            events, key=lambda e: len(e[3] & unexplained) / e[4]
        )
        unexplained -= explains
        for node in range(len(tree)):
            had[node, span] &= (under[node] <= under[branch]) == insertion
    for node, c in itertools.product(tree.ancestors, range(width)):
        having = sum((leaf, c) not in gaps for leaf in under[node])
        if len(under[node]) >= 6 and having < 0.2 * len(under[node]):
            had[node, c] = False
    return had


def greedy(tree, rows):
    columns = columns_of(rows)
    state = infer_presence(tree, columns, indel_costs(tree), "greedy").state
    return by_column(columns, state & 1).astype(bool)


@pytest.mark.parametrize(("leaves", "seed"), [*itertools.product((3, 5, 9, 14), range(5)), (70, 0)])
def test_equals_a_transcription_of_the_paper(leaves, seed):
    tree = random_tree(leaves, seed)
    rows = random_rows(tree, np.random.default_rng(seed), 90, 30)
    assert (greedy(tree, rows) == transcription(tree, rows)).all()


COMB = parse_tree("((((a:.1,b:.1)ab:.1,c:.1)abc:.1,d:.1)abcd:.1,e:.1)top;")


def test_a_long_repeat_in_one_clade_is_removed_though_the_others_are_only_unaligned():
    for letter, oldest in (("a", "ab"), ("A", "top")):
        rows = ["C" + middle * 120 + "C" for middle in (letter, letter, "?", "?", "?")]
        had = greedy(COMB, rows)[:, 60]
        assert COMB.names[np.flatnonzero(had).max()] == oldest


def test_a_deletion_does_not_run_on_into_missing_data():
    had = greedy(COMB, ["A--.....A", "A--.....A", "AAAAAAAAA", "AAAAAAAAA", "AAAAAAAAA"])
    assert had[COMB.number["ab"]].tolist() == [1, 0, 0, 1, 1, 1, 1, 1, 1]
