import edlib
import numpy as np
import pytest
from Bio.Seq import reverse_complement

from trackgen.simulate.history import simulate
from trackgen.simulate.protocol import Protocol
from trackgen.simulate.scoring import bases
from trackgen.simulate.scoring.bases import ADDED, MISMATCHED, RIGHT, UNCALLED, Comparison, Genome
from trackgen.trees import parse_tree

RNG = np.random.default_rng(0)
A, B, C, D = ("".join(RNG.choice(list("ACG"), 1000)) for _ in range(4))


def compare(contigs, chromosomes, breakpoints=()):
    ours, theirs = (Genome.of(dict(enumerate(some))) for some in (contigs, chromosomes))
    return Comparison(ours, theirs, np.array(breakpoints, int))


def test_each_kind_of_error_in_and_out_of_repeats():
    truth = A + "TTT" + B + C.lower() + "tt" + D.lower()
    found = compare([A + "NN" + B[:500] + "T" + B[501:] + C + D[:9] + "tttt" + D[9:]], [truth])
    assert found.errors(repeats=False) == (2003, 3, 0, 1)
    assert found.errors(repeats=True) == (2002, 2, 4, 0)
    assert found.errors().percent == pytest.approx(100 * 10 / 4005)
    assert found.labels[[999, 1000, 1502, 3011]].tolist() == [RIGHT, UNCALLED, MISMATCHED, ADDED]
    assert np.flatnonzero(found.wrong).tolist() == [1502, 3011, 3012, 3013, 3014]
    assert found.error_free_runs().tolist() == [1499, 1000, 991, 500, 9]


def test_anchors_keep_a_long_gap_in_its_place():
    found = compare([A + B + C], [A + C])
    added = np.flatnonzero(found.anchored_labels == ADDED)
    assert len(added) == 1000
    assert added[0] > 980 and added[-1] < 2020
    assert found.true_positions()[[900, 2100]].tolist() == [900, 1100]


@pytest.mark.parametrize("seed", range(3))
def test_total_error_is_the_edit_distance(seed, monkeypatch):
    genomes = simulate(parse_tree("(a:0.03,b:0.03);"), Protocol(seed=seed)).genomes()
    a, b = genomes["a"]["chr1"], genomes["b"]["chr1"]
    distance = edlib.align(a.upper(), b.upper())["editDistance"]
    assert sum(compare([a], [b]).errors()[1:]) == distance
    monkeypatch.setattr(bases, "EXACT_UP_TO", 0)
    assert distance <= sum(compare([a], [b]).errors()[1:]) <= 1.02 * distance


@pytest.mark.parametrize(
    ("contigs", "adjacencies"),
    [
        ([A + B + C, D], (2, 2, 0)),
        ([D, reverse_complement(A + B + C)], (2, 2, 0)),
        ([A + reverse_complement(B) + C, D], (2, 0, 2)),
        ([C, "NN", A + B, D], (2, 1, 0)),
        ([A + B + C + D], (2, 2, 1)),
        ([D + C, A[:400], A[400:] + B], (2, 1, 1)),
    ],
)
def test_order_errors_are_not_base_errors(contigs, adjacencies):
    found = compare(contigs, [A + B + C, D], [1000, 2000])
    assert found.errors() == (4000, 0, 0, 0)
    assert found.adjacencies == (*adjacencies, 0)


def test_labels_follow_a_reversed_contig():
    found = compare([reverse_complement(A[:100] + "T" + A[101:])], [A])
    assert np.flatnonzero(found.wrong).tolist() == [899]


def test_a_missing_block_is_passed_over():
    found = compare([A + C], [A + B + C], [1000, 2000])
    assert (found.errors(), found.adjacencies) == ((3000, 1000, 0, 0), (1, 1, 0, 1))


@pytest.mark.parametrize(
    ("contigs", "errors"),
    [([], (1000, 1000, 0, 0)), (["NNN"], (1000, 1000, 0, 0)), (["TT", A, "T"], (1000, 0, 3, 0))],
)
def test_contigs_that_match_nothing(contigs, errors):
    assert compare(contigs, [A]).errors() == errors
