"""Unwinding on exact strings of atoms, with no sequence and no aligner."""

import itertools
import random
from types import SimpleNamespace

import numpy as np
import pytest

from trackgen.clusters.divergence import Age
from trackgen.clusters.matches import best_chain, equal_pairs, self_matches
from trackgen.clusters.moves import Moves
from trackgen.clusters.state import END, Genome, State, turned


def duplicated(rng, count, size=3000):
    """Duplications whose breakpoints are all new, on every copy of the sequence.

    Each base comes with the events, counted back from today, that made it a target.
    """
    string, used = list(range(0, 2 * size, 2)), set()
    births = [()] * size

    def cut(at):
        """The place in the progenitor; None at a junction that an event made."""
        left, right = string[at - 1 : at + 1]
        return max(left, right) >> 1 if right - left == (-2 if left & 1 else 2) else None

    while count:
        start = rng.randrange(1, len(string) - 1)
        end = rng.randrange(start + 1, min(start + size // 4, len(string)))
        tandem = rng.random() < 0.3
        site = end if tandem else rng.randrange(1, len(string))
        cuts = {cut(start), cut(end), cut(site)}
        if len(cuts - used - {None}) == 3 - tandem:
            copy, born = string[start:end], [(*past, count) for past in births[start:end]]
            if not tandem and rng.random() < 0.4:
                copy, born = turned(copy), born[::-1]
            string[site:site], births[site:site] = copy, born
            used, count = used | cuts, count - 1
    return Genome((END, *string, END), (None, *births, None)), size


def true_age(one, other):
    splits = [max(set(a) ^ set(b)) for a, b in zip(one, other, strict=True)]
    return Age(sum(splits) / len(splits), 1)


@pytest.mark.parametrize("seed", range(40))
def test_without_reused_boundaries_the_count_is_exact(seed):
    rng = random.Random(seed)
    count = rng.randrange(1, 13)
    genome, size = duplicated(rng, count)
    evidence = SimpleNamespace(
        divergence=SimpleNamespace(age=true_age),
        predates=lambda *arguments: False,
        is_minor=lambda atoms: False,
    )
    state, unwound = State({0: genome}, size), 0
    while moves := Moves(evidence, state, 0).certain():
        state.apply(min(moves, key=lambda move: (move.age, rng.random())))
        unwound += 1
    assert unwound == count
    assert sorted(atom >> 1 for atom in state.genomes[0].atoms[1:-1]) == list(range(size))


@pytest.mark.parametrize("seed", range(20))
def test_matches_cover_each_pair_of_copies_once(seed):
    rng = random.Random(seed)
    atoms = (END, *rng.choices(range(6), k=14), END)
    covered = [
        (first + k, second + (size - 1 - k if reverse else k))
        for first, second, size, reverse in self_matches(atoms)
        for k in range(size)
    ]
    pairs = itertools.combinations(range(1, 15), 2)
    assert sorted(covered) == [(a, b) for a, b in pairs if atoms[a] >> 1 == atoms[b] >> 1]


@pytest.mark.parametrize("seed", range(20))
def test_the_chain_is_the_best_of_all(seed):
    rng = np.random.default_rng(seed)
    rows, columns = equal_pairs(*rng.integers(4, size=(2, 9)))
    scores, best = rng.random(len(rows)), np.zeros(len(rows))
    for at in range(len(rows)):
        best[at] = scores[at] + best[(rows < rows[at]) & (columns < columns[at])].max(initial=0)
    chain = best_chain(rows, columns, scores)
    assert (np.diff([rows[chain], columns[chain]]) > 0).all()
    assert scores[chain].sum() == pytest.approx(best.max())
