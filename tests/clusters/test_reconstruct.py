"""From sequences, through LASTZ, to the history."""

import random
from collections import Counter

import numpy as np
import pytest

from tests.clusters.support import (
    as_sequences,
    diverged,
    dna,
    events,
    history_of,
    mutate,
    spell,
    turn,
)
from tests.programs import needs
from trackgen.clusters.closure import close
from trackgen.clusters.conversion import find_conversions
from trackgen.clusters.dotplot import BLOCK, DotPlot
from trackgen.clusters.reconstruct import Settings, reconstruct
from trackgen.errors import InputError
from trackgen.pipeline.cluster.lastz import align
from trackgen.simulate.clusters import ClusterProtocol, simulate_cluster
from trackgen.simulate.scoring.clusters import counts_below, score, sequences_of

pytestmark = needs("lastz")

TREE = "((x,y)xy,z)root;"
DUP, DEL, INV = "duplication", "deletion", "inversion"


@pytest.mark.parametrize(
    ("x", "y", "z", "expected"),
    [
        ("abcdef", "abcdef", "abcdef", []),
        ("abcbcdef", "abcdef", "abcdef", [(DUP, "x", 2000)]),
        ("abcdeBf", "abcdeBf", "abcdef", [(DUP, "xy", 1000)]),
        ("abcdebf", "abcdebf", "abcdebf", [(DUP, "root", 1000)]),
        ("abef", "abcdef", "abcdef", [(DEL, "x", 2000)]),
        ("abcdef", "abDCef", "abcdef", [(INV, "y", 2000)]),
        ("abcbcddef", "abcdef", "abcdef", [(DUP, "x", 3000)]),  # into its own source
        ("abcDCBdef", "abcdef", "abcdef", [(DUP, "x", 3000)]),
        ("abdebcdf", "abcdef", "abcdef", [(DEL, "x", 1000), (DUP, "x", 3000)]),
        ("abcdebCdf", "abcdef", "abcdef", [(DUP, "x", 3000), (INV, "x", 1000)]),
        ("abbbcdef", "abcdef", "abcdef", [(DUP, "x", 1000)] * 2),  # reused boundaries
        ("abcdef", "FBEDCBA", "abcdef", [(DUP, "y", 1000)]),  # given on the other strand
        ("abcdef", "cdef", "abcde", []),  # cut out at other places
    ],
)
def test_events_fall_on_their_branches(x, y, z, expected):
    assert events(history_of(diverged(x=x, y=y, z=z), TREE)) == expected


def test_a_sibling_tells_target_from_source():
    (_, event) = history_of(diverged(x="aEbcdef", y="abcdef")).events
    assert np.allclose(
        [event.targets[0][1:], event.sources[0][1:]], [(1000, 2000), (5000, 6000)], atol=15
    )
    assert (event.orientation, event.support, event.direction_support) == ("-", pytest.approx(1), 1)


def test_one_species_alone_cannot_and_samples_say_so():
    history = history_of(diverged(x="aebcdef"), samples=400)
    assert 0.4 < history.events[0].direction_support < 0.6
    assert history.expected["duplication"] == pytest.approx(1)
    assert history.effective_size == pytest.approx(400)


@pytest.mark.parametrize("rates", [(0.02, 0.08), (0.08, 0.02)])
def test_divergence_orders_events(rates):
    text = (
        spell("abcdef") + mutate(dna("d"), rates[0], 1) + dna("g") + mutate(dna("b"), rates[1], 2)
    )
    older, younger = history_of({"x": text + dna("h")}).events
    assert (older.order, younger.order) == (1, 2)
    assert (older.identity, younger.identity) == pytest.approx((0.92, 0.98), abs=0.02)


def test_alignments_below_the_identity_threshold_are_left_out():
    genome = {"x": spell("abc") + mutate(dna("b"), 0.15, 1) + dna("d")}
    assert [len(history_of(genome, identity=cut).events) for cut in (70, 90)] == [1, 0]


def test_unmasked_repeats_are_no_duplications_and_do_not_cut_one():
    rng, text = random.Random(1), spell("abcdefghbcdij")
    for at in (12_500, 11_200, 9500, 7300, 6100, 4700, 2500, 500):
        element = mutate(dna("alu", 300), 0.05, at)
        text = text[:at] + rng.choice([element, turn(element)]) + text[at:]
    text = text[:6000] + mutate(dna("unit", 36) * 20, 0.04, 1) + text[6000:]
    assert [event.type for event in history_of({"x": text}).events] == [DUP]


@pytest.mark.parametrize("species", "xy")
@pytest.mark.parametrize("start", [300, 2200, 6200])
def test_ns_are_no_deletion_and_do_not_cut_a_duplication(species, start):
    genomes = diverged(x="abcdebcdf", y="abcdefghi")
    genomes[species] = genomes[species][:start] + "N" * 600 + genomes[species][start + 600 :]
    assert events(history_of(genomes)) == [(DUP, "x", 3000)]


def test_conversion_is_flagged_where_identity_changes_along_a_pair():
    old = mutate(spell("bcd"), 0.1, 1)
    assert not list(find_conversions(history_of({"x": spell("abcde") + old + dna("f")})))
    text = spell("abcde") + old[:1000] + dna("c") + old[2000:] + dna("f")
    (zone,) = find_conversions(history_of({"x": text}))
    places = sorted([zone.source[1:], zone.target[1:]])
    assert np.allclose(places, [(2000, 3000), (6000, 7000)], atol=100)


def test_closure_links_copies_that_no_alignment_pairs():
    sequences = as_sequences({"x": spell("aAba")})
    plot = DotPlot(np.array([(0, 3000, 1000, 1), (1000, 3999, 1000, -1)], BLOCK), np.arange(3))
    columns = close(sequences, plot, np.zeros(4001, bool))
    assert (columns[1000:2000] == ~np.arange(1000)[::-1]).all()
    assert (columns[3000:4000] == np.arange(1000)).all()


def test_unrelated_species_are_refused():
    with pytest.raises(InputError, match="nothing in z aligns"):
        history_of(diverged(x="ab", y="ab", z="cd"))
    with pytest.raises(InputError, match="x has too little sequence"):
        history_of({"x": dna("a", 60), "y": dna("a", 60)})


def test_simulated_histories_come_back_without_their_tree():
    tally, counts = Counter(), []
    for seed in range(3):
        truth = simulate_cluster(ClusterProtocol(3, 4, 100_000, mutation=0.004, seed=seed))
        sequences = sequences_of(truth)
        history, _ = reconstruct(sequences, align(sequences, 1), None, Settings())
        assert set(history.evidence.phylogeny.names) == set(truth.tree.names)
        tally.update(score(truth, history))
        counts += counts_below(truth, history)
    assert max(abs(true - found) for true, found in counts) <= 1
    assert tally["found"] >= 0.9 * tally["events"]
    assert tally["distant directed"] >= 0.95 * tally["distant"] > 0
    assert tally["right gene trees"] >= 0.8 * tally["gene trees"] > 0

    # The scorer must notice a wrong history.
    other = simulate_cluster(ClusterProtocol(3, 4, 100_000, seed=9))
    truth.events = other.events
    assert score(truth, history)["found"] == 0
