import itertools

import numpy as np
import pytest

from tests.ancestors.columns import by_column, columns_of
from trackgen.ancestors.indels.history import infer_presence
from trackgen.ancestors.indels.lattice import CERTAIN
from trackgen.ancestors.indels.rates import indel_costs
from trackgen.trees import parse_tree

TREE = parse_tree("((((a:.05,b:.08)ab:.1,c:.2)abc:.02,d:.15)abcd:.1,e:.1)top;")


def chances(rows, tree=TREE):
    columns = columns_of(rows)
    return by_column(columns, infer_presence(tree, columns, indel_costs(tree), "").chance) / CERTAIN


def brute_force(rows):
    """Sums over every history in which each column has one origin."""
    columns, costs = columns_of(rows), indel_costs(TREE)
    sizes, parent = np.diff(columns.edges), TREE.parent[:-1]
    choices = []
    for leaves in columns.state.T:
        every = [np.r_[leaves, inner] for inner in itertools.product((0, 1), repeat=4)]
        choices.append([x for x in every if x[-1] + (x[:-1] > x[parent]).sum() == 1])
    total, sums = 0.0, 0.0
    for history in itertools.product(*choices):
        had, cost = np.array(history).T, 0.0
        for branch in range(TREE.root):
            steps = zip(had[parent[branch]], had[branch], sizes, strict=True)
            seen = [step for step in steps if step[0] or step[1]]
            for (above, below), run in itertools.groupby(seen, lambda step: step[:2]):
                if above != below:
                    cost += (
                        costs.opening[branch, below] + costs.lengths[below, sum(s[2] for s in run)]
                    )
        total, sums = total + np.exp(-cost), sums + np.exp(-cost) * had
    return by_column(columns, sums / total)


CASES = {
    "a gain or two losses": ["AAAAA", "AAAAA", "AAAAA", "A---A", "A---A"],
    "unknown direction": ["AAAA", "AAAA", "AAAA", "AAAA", "A--A"],
    "overlapping deletions": ["A----AAA", "AAA----A", "AAAAAAAA", "AAAAAAAA", "AAAAAAAA"],
    "nested deletions": ["A------A", "AAA--AAA", "AAAAAAAA", "AAAAAAAA", "AAAAAAAA"],
    "a deletion over an insertion": ["A-----A", "A-----A", "AAAAAAA", "AA---AA", "AA---AA"],
    "a deletion within an insertion": ["AAA--AA", "AAAAAAA", "A-----A", "A-----A", "A-----A"],
    "neighbours": ["AAAA--A", "AAAA--A", "A---AAA", "A-----A", "AAAA--A"],
}


@pytest.mark.parametrize("rows", CASES.values(), ids=CASES)
def test_probabilities_equal_a_sum_over_all_histories(rows):
    assert chances(rows) == pytest.approx(brute_force(rows), abs=0.03)


def test_overlapping_deletions_in_sisters_leave_their_parent_whole():
    assert chances(CASES["overlapping deletions"])[TREE.number["ab"]].min() > 0.9


def test_missing_data_is_not_a_deletion():
    assert chances(["AAAAA", "AAAAA", "A...A", "A...A", "AAAAA"]).min() > 0.99


def test_unrelated_insertions_aligned_together_stay_out_of_the_ancestors():
    tree = parse_tree("((((a:.1,b:.1):.1,c:.1):.1,d:.1):.1,(((e:.1,f:.1):.1,g:.1):.1,h:.1):.1);")
    rows = ["AAAAA" if leaf in "ae" else "A---A" for leaf in "abcdefgh"]
    assert chances(rows, tree)[tree.n_leaves :, 2].max() < 0.05
