import numpy as np
import pytest

from tests.ancestors.columns import by_column, columns_of
from trackgen.ancestors import bases
from trackgen.ancestors.bases import DOUBT_ERRORS, call_bases
from trackgen.ancestors.indels.history import infer_presence
from trackgen.ancestors.indels.rates import indel_costs
from trackgen.dna import EVIDENCE
from trackgen.phylo.models import Model
from trackgen.phylo.pruning import posteriors
from trackgen.trees import parse_tree

TREE = parse_tree("(((a:0.1,b:0.1)ab:0.03,(c:0.1,d:0.1)cd:0.03)abcd:0.05,(e:0.1,f:0.1)ef:0.05)top;")
MODEL = Model.hky(np.array([0.3, 0.2, 0.2, 0.3]), 4)
ALONE, PAIRED = MODEL.process(TREE.lengths), MODEL.pair_process(TREE.lengths, 10)


def call(rows, paired=PAIRED):
    columns = columns_of(rows)
    state = infer_presence(TREE, columns, indel_costs(TREE), "greedy").state[TREE.n_leaves :]
    found = call_bases(TREE, ALONE, paired, columns, state, list(TREE.ancestors))
    return columns, by_column(columns, state & 1).astype(bool), found


def spelt(rows, name, paired=PAIRED):
    _, present, found = call(rows, paired)
    row = TREE.number[name] - TREE.n_leaves
    return "".join("ACGT"[code & 3] for code in found.calls[row][present[row]])


DECAYED = ["ATGA", "ACAA", "ATGA", "ATGA", "ACGA", "ACAA"]


def test_a_cpg_is_recovered_from_its_decayed_forms():
    assert spelt(DECAYED, "abcd") == "ACGA"
    assert spelt(DECAYED, "abcd", paired=None) == "ATGA"


def test_neighbours_are_the_ancestors_not_the_columns():
    rows = [row[:2] + ("TTT" if leaf == 0 else "---") + row[2:] for leaf, row in enumerate(DECAYED)]
    assert spelt(rows, "abcd") == "ACGA"


def noisy_rows(seed):
    rng = np.random.default_rng(seed)
    root = rng.choice(list("ACG"), 300)
    rows = np.where(rng.random((6, 300)) < 0.25, rng.choice(list("ACGTTA"), (6, 300)), root)
    rows[:2, rng.random(300) < 0.1] = "-"
    rows[2:, (rng.random(300) < 0.1) & (rows[0] != "-")] = "-"
    return ["".join(row) for row in rows]


@pytest.mark.parametrize("cells", [1 << 22, 35])
def test_every_base_combines_its_own_two_pairs(cells, monkeypatch):
    monkeypatch.setattr(bases, "_CELLS", cells)
    columns, present, found = call(noisy_rows(1))
    sites = EVIDENCE[columns.text]
    alone, linked = posteriors(TREE, ALONE, sites[None]), 0
    for row, there in enumerate(present):
        own = np.flatnonzero(there)
        expected = alone[row][:, own].astype(float)
        for i in range(len(own) - 1):
            left, right = sites[:, own[i]], sites[:, own[i + 1]]
            if 2 in left and 4 in right and (8 in left or 1 in right):
                pair = posteriors(TREE, PAIRED, np.stack([left, right])[:, :, None])[row, :, 0]
                expected[:, i : i + 2] *= pair.reshape(2, 4).T / alone[row][:, own[i : i + 2]]
                linked += 1
        expected /= expected.sum(axis=0)
        assert found.posteriors[row][:, own] == pytest.approx(expected, abs=1e-4)
        calls = found.calls[row][own]
        assert expected[calls & 3, range(len(own))] == pytest.approx(expected.max(axis=0), abs=1e-4)
        assert DOUBT_ERRORS[calls >> 2] == pytest.approx(
            1 - expected.max(axis=0), rel=0.2, abs=1e-6
        )
    assert linked > 100
