"""Alignment along the tree, on histories that are known base by base."""

import sys

import numpy as np
import pytest

from tests.ancestors.refine.support import guide_of, mutated, profile_of
from tests.mafs import bases
from trackgen.ancestors.refine.tour import realign, score_columns

FIVE = "(((a:0.1,b:0.1):0.03,(c:0.1,d:0.1):0.03):0.03,e:0.1);"
LEFT, MIDDLE, RIGHT = bases(300, 1), bases(400, 2), bases(300, 3)


def aligned(texts, newick=FIVE):
    guide = guide_of(newick)
    leaves = [profile_of(mutated(text, 0.08, seed), guide) for seed, text in enumerate(texts)]
    return realign(guide, leaves)


def shared(first, second):
    return len(np.intersect1d(first, second))


@pytest.mark.parametrize("newick", [FIVE, "(a:0.1,b:0.1,c:0.1,d:0.1,e:0.1);"])
def test_overlapping_deletions(newick):
    root = LEFT + MIDDLE + RIGHT
    lost = [(300, 700), (0, 0), (500, 503), (250, 400), (0, 0)]
    columns = aligned([root[:start] + root[end:] for start, end in lost], newick)
    for found, (start, end) in zip(columns, lost, strict=True):
        assert (found == np.r_[:start, end : len(root)]).mean() > 0.99


def test_unrelated_insertions_at_one_place_stay_apart():
    matched = []
    for seed in range(0, 60_000, 1000):  # chance likeness varies much from pair to pair
        texts = [LEFT + bases(size, seed + size) + RIGHT for size in (200, 210, 0, 0, 0)]
        a, b, *_ = aligned(texts)
        matched.append(shared(a[300:500], b[300:510]))
    assert np.mean(matched) < 30


@pytest.mark.parametrize("other", [1, 2, 4])
def test_copies_of_a_transposon_inserted_close_together_stay_apart(other):
    root, copy = LEFT + RIGHT, MIDDLE.lower()
    texts = [root] * 5
    texts[0], texts[other] = root[:250] + copy + root[250:], root[:350] + copy + root[350:]
    columns = aligned(texts)
    assert shared(columns[0][250:650], columns[other][350:750]) < 10
    assert shared(columns[0], columns[other]) > 590


def test_an_inherited_transposon_is_aligned():
    a, b, *_ = aligned([LEFT + MIDDLE.lower() + RIGHT] * 2 + [LEFT + RIGHT] * 3)
    assert shared(a, b) > 990


def test_species_with_no_sequence():
    a, b, c, d, e = aligned(["", "", LEFT, "", LEFT])
    assert (len(a), len(b), len(d), shared(c, e)) == (0, 0, 0, 300)


def test_a_misplaced_species_makes_the_history_less_likely():
    guide = guide_of(FIVE)
    leaves, right = [profile_of(LEFT, guide)] * 5, [np.arange(300)] * 5
    score, events = score_columns(guide, leaves, right)
    worse, more = score_columns(guide, leaves, [np.r_[:200, 205:305], *right[1:]])
    assert (events, round(more)) == (0, 2)
    assert worse < score - 100


def test_a_tree_deeper_than_the_stack():
    depth = sys.getrecursionlimit()
    newick = "(" * depth + "s:0.1" + "".join(f",s{i}:0.1):0.001" for i in range(depth)) + ";"
    assert shared(*aligned([LEFT[:40]] * 2 + [""] * (depth - 1), newick)[:2]) == 40
