import csv
import random

import numpy as np
import pyBigWig
import pytest
from cmmodule.utils import map_coordinates, read_chain_file

from tests.ancestors.order.genomes import LADDER, alignment, as_words, blocks_of, fused, piece
from tests.mafs import (
    build_hub,
    contents,
    cut_up,
    format_maf,
    reverse_complement,
    scramble,
    sequences,
)
from tests.support import reconstruct
from trackgen.ancestors.order.events import KINDS
from trackgen.simulate.folder import write_simulation
from trackgen.simulate.history import simulate
from trackgen.simulate.protocol import Protocol
from trackgen.simulate.scoring.evaluate import evaluate

SMALL = {"*": 40}


def ladder(words):
    return dict(zip(["ref", "a", "b", "c"], words.split(), strict=True))


def inferred(folder, maf, size=SMALL, tree=LADDER):
    """Each ancestor as a word, and the events."""
    built = build_hub(folder, maf, tree, reference="ref")
    words = {name: as_words(each, size) for name, each in sequences(built).items() if name != "ref"}
    with (built.folder / "branches.tsv").open() as table:
        events = [
            f"{row['branch']} {kind}"
            for row in csv.DictReader(table, delimiter="\t")
            for kind in KINDS
            for _ in range(int(row.get(f"{kind}s") or row[kind]))
        ]
    return words, sorted(events)


def hub_of(folder, maf, **options):
    return build_hub(folder, maf, LADDER, reference="ref", **options)


def rows(path):
    with pyBigWig.open(str(path)) as bed:
        return [
            (contig, start, end, *rest.split("\t"))
            for contig, size in bed.chroms().items()
            for start, end, rest in bed.entries(contig, 0, size)
        ]


@pytest.mark.parametrize("size", [40, 3000])
@pytest.mark.parametrize(
    ("species", "young", "old", "events"),
    [
        ("AbC ABC ABC ABC", "ABC", "ABC", ["ref inversion"]),
        ("aBC ABC ABC ABC", "ABC", "ABC", ["ref inversion"]),
        ("AbC AbC ABC ABC", "AbC", "ABC", ["young inversion"]),
        ("ABC AbC ABC ABC", "ABC", "ABC", ["a inversion"]),
        ("ABC ABC cba ABC", "ABC", "ABC", []),
        ("AdCbE AdcbE ABCDE ABCDE", None, "ABCDE", ["ref inversion", "young inversion"]),
        ("ACDBE ABCDE ABCDE ABCDE", "ABCDE", "ABCDE", ["ref transposition"]),
        ("AD|CB AB|CD AB|CD AB|CD", "AB|CD", "AB|CD", ["ref translocation"]),
        ("AB A|B A|B A|B", "A|B", "A|B", ["ref fusion"]),
        ("A|B AB AB AB", "AB", "AB", ["ref fission"]),
        ("ABBC ABC ABC ABC", "ABC", "ABC", ["ref duplication"]),
        ("ABBBC ABC ABC ABC", "ABC", "ABC", ["ref duplication"]),
        ("ABbC ABC ABC ABC", "ABC", "ABC", ["ref duplication"]),
        ("ADBCDE ABCDE ABCDE ABCDE", "ABCDE", "ABCDE", ["ref duplication"]),
        ("ABCD|EbF ABCD|EF ABCD|EF ABCD|EF", "ABCD|EF", "ABCD|EF", ["ref duplication"]),
        # Pieces that some lack
        ("AXbC ABC ABC ABC", "ABC", "ABC", ["ref inversion"]),
        ("AbC AXBC AXBC AXBC", "AXBC", "AXBC", ["ref inversion"]),
        ("ACDBE ABCDE ACDE ABCDE", "ABCDE", "ABCDE", ["ref transposition"]),
        ("AXbC AXBC AYBC ABZC", "AXBC", "ABC", ["ref inversion"]),
        # Drafts
        ("ABCDEF A|B|C|D|E|F A|B|C|D|E|F A|B|C|D|E|F", "ABCDEF", "ABCDEF", []),
        ("ABC A|BC ABC ABC", "ABC", "ABC", ["a fission"]),
        ("ABcDEFGH A|BC|D|E|F|G|H A|BC|D|E|F|G|H A|BC|D|E|F|G|H", "ABCDEFGH", "ABCDEFGH", None),
    ],
)
def test_rearrangements_are_undone(tmp_path, size, species, young, old, events):
    maf = format_maf(fused(blocks_of(ladder(species), {"*": size})))
    words, found = inferred(tmp_path, maf, {"*": size})
    assert words["old"] == old
    assert young in (None, words["young"])
    assert events in (None, found)


def test_ancestors_off_the_lineage_have_their_own_order(tmp_path):
    tree = "(((ref:.1,a:.1)near:.1,(b:.1,c:.1)aside:.1)old:.1,d:.1)root;"
    genomes = ladder("ABC|DE ABC|DE AbCDE AbCDE") | {"d": "ABC|DE"}
    words, events = inferred(tmp_path, alignment(genomes, SMALL), tree=tree)
    assert words == {"near": "ABC|DE", "aside": "AbCDE", "old": "ABC|DE", "root": "ABC|DE"}
    assert events == ["aside fusion", "aside inversion"]


def test_conflict_breaks_a_contig_unless_the_stretch_is_short(tmp_path):
    genomes = ladder("ABC ABC ABC AbC")
    assert inferred(tmp_path / "long", alignment(genomes, SMALL))[0]["root"] == "A|B|C"
    size = {"*": 1000, "B": 40}
    built = hub_of(tmp_path, alignment(genomes, size), tracks="rearrangements")
    assert as_words(sequences(built)["root"], size) == "ABC"
    assert [float(row[-1]) for row in rows(built.folder / "root" / "joins.bb")] == [0.5, 0.5]


@pytest.mark.parametrize("size", [{"*": 40_000, "B": 30}, {"*": 30, "B": 100}])
def test_an_inversion_may_be_far_shorter_or_longer_than_its_flanks(tmp_path, size):
    words, _ = inferred(tmp_path, alignment(ladder("AbC ABC ABC ABC"), size), size)
    assert words["young"] == "ABC"


@pytest.mark.parametrize(("length", "case"), [(1, str.upper), (30, str.upper), (600, str.lower)])
def test_stray_rows_and_like_transposons_move_nothing(tmp_path, length, case):
    blocks = blocks_of(ladder("AXBC ABXC ABXC ABXC"), {"*": 20_000, "X": length})
    blocks[1] = [row._replace(text=case(row.text)) for row in blocks[1]]
    found = reconstruct(tmp_path, format_maf(blocks), LADDER, "ref", tracks=["fasta"])
    assert len(found.piece_contigs) == 1
    assert not len(found.rearrangements)


def test_regions_are_not_closed_up(tmp_path):
    (tmp_path / "in.bed").write_text("chr1\t0\t40\nchr1\t80\t120\n")
    built = hub_of(
        tmp_path, alignment(ladder("ABC ABC ABC ABC"), SMALL), region=tmp_path / "in.bed"
    )
    assert as_words(sequences(built)["old"], SMALL) == "A|C"


def test_order_can_be_left_as_the_reference(tmp_path):
    built = hub_of(tmp_path, alignment(ladder("AbC ABC ABC ABC"), SMALL), order="reference")
    assert as_words(sequences(built)["old"], SMALL) == "AbC"


TANGLED = ladder("AbCGGH|EFD ABCD|EFGH ABCD|EFGH ABCD|EFGH")


def test_tracks_follow_the_order(tmp_path):
    built = hub_of(tmp_path, alignment(TANGLED, SMALL), tracks="default")
    hub, genomes = built.folder, sequences(built)
    assert as_words(genomes["young"], SMALL) == "ABCD|EFGH"
    assert [row[:3] + row[5:7] for row in rows(hub / "ref" / "rearrangements.bb")] == [
        ("chr1", 40, 80, "inversion", "ref"),
        ("chr1", 120, 120, "translocation", "ref"),
        ("chr1", 120, 160, "duplication", "ref"),
        ("chr1", 160, 160, "translocation", "ref"),
        ("chr2", 80, 80, "translocation", "ref"),
    ]
    joins = [row for row in rows(hub / "young" / "joins.bb") if row[3] == "restored"]
    assert [row[1] + 1 for row in joins[:3]] == [40, 80, 120]
    assert all(float(row[-1]) > 0.9 for row in joins)
    with (hub / "branches.tsv").open() as table:
        [own] = [row for row in csv.DictReader(table, delimiter="\t") if row["branch"] == "ref"]
    counts = "inversions translocations duplications fusions inserted_bases deleted_bases"
    assert [int(own[name]) for name in counts.split()] == [1, 1, 1, 0, 40, 0]

    mapping, lifted = read_chain_file(str(hub / "chains" / "refToYoung.over.chain.gz"))[0], 0
    for contig, text in genomes["ref"].items():
        found = iter(map_coordinates(mapping, contig, 0, len(text), "+"))
        for (_, start, end, _), (name, low, high, strand) in zip(found, found, strict=True):
            there = genomes["young"][name][low:high]
            assert text[start:end] == (there if strand == "+" else reverse_complement(there))
            lifted += end - start
    assert lifted == 8 * len(piece("A", SMALL))


@pytest.mark.parametrize("seed", range(3))
def test_cutting_order_strand_and_shards_change_nothing(tmp_path, seed):
    rng, blocks = random.Random(seed), blocks_of(TANGLED, SMALL)
    tracks = "rearrangements"
    plain = hub_of(tmp_path, format_maf(fused(blocks)), tracks=tracks)
    text = format_maf(scramble(cut_up(blocks, rng, 5), rng))
    other = hub_of(tmp_path, text, tracks=tracks, output="other", shard_width=17, threads=2)
    pages = ["index.json", "index.html"]
    assert contents(other.folder, pages) == contents(plain.folder, pages)


@pytest.mark.parametrize("seed", range(25))
def test_any_genomes_give_each_shared_piece_once(tmp_path, seed):
    rng = random.Random(seed)

    def genome(letters):
        word = [rng.choice([x, x, x.lower()]) + "|" * (rng.random() < 0.2) for x in letters]
        at = rng.randrange(len(word))
        word.insert(rng.randrange(len(word)), word.pop(at))
        return "".join(word).strip("|")

    words = [genome("ABCDEFGH") for _ in range(4)]
    found = reconstruct(tmp_path, alignment(ladder(" ".join(words)), SMALL), LADDER, "ref")
    for node in found.chosen:
        text = b"".join(found.sequence(node, 0, found.assembly(node).offsets[-1])).decode()
        assert sorted(as_words({"": text}, SMALL).upper()) == list("ABCDEFGH")


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rearranged")
    protocol = Protocol(length=30_000, chromosomes=2, inversions=10, translocations=3, seed=4)
    write_simulation(simulate(protocol=protocol), folder / "sim")
    inputs = folder / "sim/multiz.maf.gz", folder / "sim/tree.nwk"
    return build_hub(folder, *inputs, tracks="default", shard_width=9000), folder / "sim"


def test_alignment_and_substitutions_spell_the_rearranged_ancestors(simulated):
    hub, genomes, turned = simulated[0].folder, sequences(simulated[0]), 0
    for *_, block in rows(hub / "human" / "alignment.bb"):
        for line in block.split(";")[1:-1]:
            _, source, start, size, strand, _, text = line.split()
            name, contig = source.split(".")
            if name in genomes:
                whole = genomes[name][contig]
                start = int(start) if strand == "+" else len(whole) - int(start) - int(size)
                text = text if strand == "+" else reverse_complement(text)
                assert whole[start : start + int(size)] == text.replace("-", "")
                turned += strand == "-"
    assert turned
    for name, genome in genomes.items():
        changes = rows(hub / name / "substitutions.bb") if name != "human" else []
        for contig, at, _, _, old, _, _, cpg, _ in changes:
            assert genome[contig][at].upper() == old
            assert ("CG" in genome[contig][max(at - 1, 0) : at + 2].upper()) == (cpg == "1")


def test_simulated_adjacencies(simulated):
    scores = evaluate(simulated[0].folder, simulated[1]).ancestors
    joins = np.array([each.adjacencies[:3] for name, each in scores.items() if name != "eutheria"])
    true, right, false = joins.sum(axis=0)
    assert true > 300
    assert right >= 0.98 * true
    assert false <= 0.02 * true
