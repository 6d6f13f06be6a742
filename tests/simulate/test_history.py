import numpy as np
import pytest
from scipy.linalg import expm

from trackgen.errors import InputError
from trackgen.simulate.history import EVENT_TYPES, simulate
from trackgen.simulate.mammals import placental_tree, random_tree
from trackgen.simulate.protocol import Protocol
from trackgen.simulate.transposons import FAMILIES, LINEAGE_SPECIFIC, OLD
from trackgen.trees import format_tree, parse_tree

PAIR = parse_tree("(a:0.3,b:0.01)root;")
GAP = ord("-")


def codes(row):
    return np.searchsorted(list(b"ACGT"), row & 0xDF)


def test_substitutions_follow_hky():
    protocol = Protocol(length=400_000, cpg_factor=1, indel_scale=0)
    a, _, root = map(codes, simulate(PAIR, protocol).alignment())
    counts = np.bincount(4 * root + a).reshape(4, 4)
    frequencies = np.array([0.3, 0.2, 0.2, 0.3])
    kappa = 2 * 0.25 / 0.12  # twice as many transitions as transversions
    rates = frequencies * np.array([np.roll([0, 1, kappa, 1], base) for base in range(4)])
    rates /= frequencies @ rates.sum(axis=1)
    expected = expm(0.3 * (rates - np.diag(rates.sum(axis=1))))
    assert counts / counts.sum(axis=1, keepdims=True) == pytest.approx(expected, abs=0.005)
    assert counts.sum(axis=1) / counts.sum() == pytest.approx(frequencies, abs=0.005)


def test_cpg_transitions_are_ten_times_faster_and_the_root_is_depleted():
    _, b, root = map(codes, simulate(PAIR, Protocol(length=1_000_000, indel_scale=0)).alignment())
    c, g, to_t = root[:-1] == 1, root[1:] == 2, b[:-1] == 3
    assert to_t[c & g].mean() / to_t[c & ~g].mean() == pytest.approx(10, rel=0.15)
    assert (c & g).mean() < 0.35 * c.mean() * g.mean()


def test_rate_variation_gathers_changes_on_the_same_sites_and_keeps_the_mean():
    tree = parse_tree("(a:0.02,b:0.02);")

    def changes(shape):
        protocol = Protocol(length=300_000, cpg_factor=1, indel_scale=0, gamma_shape=shape)
        a, b, root = simulate(tree, protocol).alignment()
        return (a != root).mean(), ((a != root) & (b != root)).mean()

    (even, even_both), (varied, varied_both) = changes(None), changes(0.5)
    assert varied == pytest.approx(even, rel=0.08)
    assert varied_both / even_both == pytest.approx(2.6, rel=0.3)


@pytest.mark.parametrize("scale", [1, 2])
def test_indel_rates_and_lengths(scale):
    protocol = Protocol(length=2_000_000, indel_scale=scale)
    events = simulate(parse_tree("(a:0.03,b:0.03);"), protocol).events()
    deletions = events[events["type"] == EVENT_TYPES.index("deletion")]["length"]
    small = events[(events["type"] == EVENT_TYPES.index("insertion")) & (events["family"] < 0)]
    assert len(deletions) / 120_000 == pytest.approx(0.056 * scale, rel=0.08)
    assert len(small) / 120_000 == pytest.approx(0.028 * scale, rel=0.08)
    assert np.quantile(small["length"], 0.99) <= 20
    assert (deletions > 2000).any()
    assert (deletions > 5000).mean() < 0.001  # only where two have run together
    assert (deletions == 1).mean() == pytest.approx(0.487, abs=0.02)


def test_transposons_are_masked_and_young_families_keep_to_a_clade():
    simulation = simulate(protocol=Protocol(length=100_000))
    tree, genomes, events = simulation.tree, simulation.genomes(), simulation.events()
    assert len(FAMILIES) == 15
    assert 0.25 < np.mean([base.islower() for base in genomes["eutheria"]["chr1"]]) < 0.55
    copies = events[events["family"] >= 0]
    masked = [genomes[tree.names[e["branch"]]]["chr1"][e["start"] : e["end"]] for e in copies]
    assert np.mean([base.islower() for base in "".join(masked)]) > 0.97
    clades = []
    for family in range(len(OLD), len(OLD) + len(LINEAGE_SPECIFIC)):
        top = tree.common_ancestor(copies["branch"][copies["family"] == family].tolist())
        clades += range(*tree.spans[top])
    assert len(clades) == len(set(clades))
    assert tree.common_ancestor(copies["branch"][copies["family"] == 0].tolist()) == tree.root


def test_a_column_is_gained_once_and_rows_spell_the_genomes():
    simulation = simulate(protocol=Protocol(length=60_000, seed=5))
    tree, alignment, genomes = simulation.tree, simulation.alignment(), simulation.genomes()
    has = alignment != GAP
    assert ((has[:-1] & ~has[tree.parent[:-1]]).sum(axis=0) + has[-1] == 1).all()
    for name, row in zip(tree.names, alignment, strict=True):
        assert row[row != GAP].tobytes().decode() == genomes[name]["chr1"]
    assert len(genomes["eutheria"]["chr1"]) == 60_000


def test_indels_account_for_all_that_parent_and_child_do_not_share():
    protocol = Protocol(length=20_000, chromosomes=3, inversions=20, translocations=6)
    simulation = simulate(random_tree(6), protocol)
    tree, genomes, events = simulation.tree, simulation.genomes(), simulation.events()
    assert np.bincount(events["type"])[2:].tolist() == [20, 6]
    alignment = simulation.alignment()

    def weak_bases_without(node, some, side):
        """A and T, which a change of strand leaves as many."""
        contigs = [list(genomes[tree.names[node]][chrom]) for chrom in simulation.chromosomes]
        for chrom, start, end in some[[f"{side}chrom", f"{side}start", f"{side}end"]]:
            contigs[chrom][start:end] = "-" * (end - start)
        return sum(base in "ATat" for contig in contigs for base in contig)

    for node, parent in enumerate(tree.parent[:-1]):
        here = events[events["branch"] == node]
        shared = alignment[[node, parent]][:, (alignment[[node, parent]] != GAP).all(axis=0)]
        assert np.isin(shared, list(b"ATat")).sum(axis=1).tolist() == [
            weak_bases_without(node, here[here["type"] == 0], ""),
            weak_bases_without(parent, here[here["type"] == 1], "parent_"),
        ]


def test_an_inversion_is_where_its_event_says():
    simulation = simulate(parse_tree("(a:1e-9,b:0)root;"), Protocol(length=9000, inversions=1))
    ((start, end),) = simulation.events()[["start", "end"]]
    a, b, root = (genome["chr1"] for genome in simulation.genomes().values())
    flipped = root[start:end][::-1].translate(str.maketrans("ACGTacgt", "TGCAtgca"))
    assert a == root[:start] + flipped + root[end:] != root == b


def test_the_seed_decides():
    first, again, other = (simulate(PAIR, Protocol(2000, seed=s)).genomes() for s in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("newick", "cause"),
    [
        ("(a:1,b);", "no length for the branch above b"),
        ("(a:90,b:90);", "--rate-scale"),
        ("('a b':1,a_b:1);", "one name"),
    ],
)
def test_unusable_trees(newick, cause):
    with pytest.raises(InputError, match=cause):
        simulate(parse_tree(newick))


@pytest.mark.parametrize("option", [{"length": 0}, {"seed": -1}, {"indel_scale": float("nan")}])
def test_options_out_of_range(option):
    with pytest.raises(InputError, match="must be from"):
        Protocol(**option)


def test_trees_to_simulate_on():
    placentals = placental_tree()
    boreoeutheria = placentals.common_ancestor(placentals.number[n] for n in ("human", "dog"))
    assert (placentals.n_leaves, placentals.names[boreoeutheria]) == (20, "boreoeutheria")
    wide = random_tree(447)
    assert (wide.n_leaves, len(wide)) == (447, 893)
    assert 14 < wide.lengths.sum() < 16
    assert format_tree(random_tree(447)) == format_tree(wide) != format_tree(random_tree(447, 2))
