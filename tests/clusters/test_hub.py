"""`trackgen cluster` and `build --clusters`, judged by the files that they write."""

import csv
import gzip
import subprocess

import pyBigWig
import pytest
from Bio import Phylo, SeqIO

import trackgen
from tests.clusters.support import diverged, dna, mutate, spell, turn, write_fastas
from tests.docs import run_page
from tests.programs import needs
from trackgen.errors import InputError

pytestmark = needs("lastz")

LAYOUTS = {"x": "abcbcdeGfghij", "y": "abcdeGfgIHj", "z": "abcdefgchij"}
ANCESTORS = {"xy": "abcdeGfghij", "root": "abcdefghij"}
GENOMES = diverged(**LAYOUTS)
HEADERS = {name: f"chr16:5001-{5000 + len(text)}" for name, text in GENOMES.items()}


def table(path):
    with path.open(newline="") as handle:
        return list(csv.DictReader(handle, delimiter="\t"))


def summary(hub):
    rows = (row for row in table(hub / "cluster/events.tsv") if row["type"] != "speciation")
    return sorted((row["type"], row["branch"], round(int(row["length"]), -2)) for row in rows)


def sequence(hub, name):
    (record,) = SeqIO.parse(hub / name / f"{name}.fa", "fasta")
    return str(record.seq).upper()


def assert_same_copies(found, expected):
    """Each half of each segment is there, in its place."""
    assert abs(len(found) - len(expected)) < 100
    for at in range(100, len(expected) - 400, 500):
        words = [expected[start : start + 16] for start in range(at, at + 320, 16)]
        assert sum(word in found[at - 100 : at + 420] for word in words) >= 12, at


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    (folder / "tree.nwk").write_text("((x,y)xy,z)root;")
    genes = [("x", 7201, "x1"), ("x", 9201, "x2"), ("y", 7201, "y1"), ("z", 7201, "z1")]
    (folder / "genes.gff").write_text(
        "".join(
            f"{s}.chr16\t.\tCDS\t{at}\t{at + 299}\t.\t+\t0\tID={name}\n" for s, at, name in genes
        )
    )
    paths = write_fastas(folder, GENOMES, HEADERS)
    trackgen.cluster(
        paths, folder / "hub", tree=folder / "tree.nwk", genes=folder / "genes.gff", threads=1
    )
    return folder


EXPECTED = [
    ("duplication", "x", 2000),
    ("duplication", "xy", 1000),
    ("duplication", "z", 1000),
    ("inversion", "y", 2000),
]


def test_events_are_in_the_table_and_the_tracks(folder):
    hub = folder / "hub"
    assert summary(hub) == EXPECTED
    (row,) = (row for row in table(hub / "cluster/events.tsv") if row["branch"] == "z")
    species, chrom, span = row["target"].split(":")
    assert (species, chrom) == ("z", "chr16")
    assert [int(end) for end in span.split("-")] == pytest.approx([12_001, 13_000], abs=15)
    with pyBigWig.open(str(hub / "z/arcs.bb")) as arcs:
        ((*_, fields),) = arcs.entries("chr16_5001_16000", 0, 11_000)
    ends = [int(fields.split("\t")[at]) for at in (6, 7, 11, 12)]
    assert ends == pytest.approx([2000, 3000, 7000, 8000], abs=15)
    assert not trackgen.check_hub(hub)


def test_each_ancestor_has_its_own_copies_in_its_own_order(folder):
    for name, layout in ANCESTORS.items():
        assert_same_copies(sequence(folder / "hub", name), spell(layout))
        assert (folder / "hub" / name / "confidence.bw").is_file()


def test_the_orthologs_hold_every_base_once(folder):
    pieces = {name: [] for name in GENOMES}
    with gzip.open(folder / "hub/cluster/orthologs.maf.gz", "rt") as lines:
        for _, source, start, size, strand, total, text in (
            r.split() for r in lines if r[0] == "s"
        ):
            start, text = int(start), text.replace("-", "")
            forward = (
                (start, text) if strand == "+" else (int(total) - start - int(size), turn(text))
            )
            pieces[source[0]].append(forward)
    assert {
        name: "".join(text for _, text in sorted(some)) for name, some in pieces.items()
    } == GENOMES


@pytest.mark.parametrize(
    ("name", "one", "other", "bases"),
    [
        ("x.y.orthologs", "x", "y", 11_000),
        ("y.z.orthologs", "y", "z", 10_000),
        ("x.paralogs", "x", "x", 6000),
    ],
)
def test_chains_pair_like_bases(folder, name, one, other, bases):
    same = []
    for fields in map(
        str.split,
        gzip.decompress((folder / f"hub/cluster/{name}.chain.gz").read_bytes())
        .decode()
        .splitlines(),
    ):
        if fields[:1] == ["chain"]:
            at, to = int(fields[5]), int(fields[10])
            query = GENOMES[other] if fields[9] == "+" else turn(GENOMES[other])
        elif fields:
            size, skip, query_skip = map(int, [*fields, 0, 0][:3])
            same += [GENOMES[one][at + k] == query[to + k] for k in range(size)]
            at, to = at + size + skip, to + size + query_skip
    assert len(same) == pytest.approx(bases, abs=100)
    assert sum(same) > 0.97 * len(same)


def test_gene_trees(folder):
    tree = Phylo.read(folder / "hub/cluster/gene_trees.nwk", "newick")
    clades = {
        node.name: {leaf.name for leaf in node.get_terminals()} for node in tree.get_nonterminals()
    }
    assert clades["duplication_x"] == {"x.x1", "x.x2"}
    assert clades["speciation_xy"] == {"x.x1", "x.x2", "y.y1"}
    assert len(clades["duplication_z"]) == 2  # one of them has no annotation


def test_threads_change_nothing(folder, tmp_path):
    paths = [folder / f"{name}.fa" for name in GENOMES]
    trackgen.cluster(
        paths, tmp_path / "hub", tree=folder / "tree.nwk", genes=folder / "genes.gff", threads=3
    )
    assert (tmp_path / "hub/index.json").read_text() == (folder / "hub/index.json").read_text()


def test_a_maf_needs_no_aligner(folder, tmp_path, monkeypatch):
    paths = write_fastas(tmp_path, GENOMES, {name: f"{name}.locus" for name in GENOMES})
    with (tmp_path / "all.maf").open("wb") as out:
        for one in paths:
            for other in paths:
                subprocess.run(["lastz", one, other, "--format=maf"], stdout=out, check=True)
    monkeypatch.setenv("PATH", "")
    trackgen.cluster(tmp_path / "all.maf", tmp_path / "hub", tree=folder / "tree.nwk")
    assert summary(tmp_path / "hub") == EXPECTED
    with pytest.raises(InputError, match="apt install lastz"):
        trackgen.cluster(paths, tmp_path / "other")
    assert not (tmp_path / "other").exists()


@pytest.mark.parametrize("genomes", [{"a <b>'s ..": dna("a")}, diverged(hg38="ab", chains="ab")])
def test_no_duplications_and_odd_names(tmp_path, genomes):
    built = trackgen.cluster(write_fastas(tmp_path, genomes), tmp_path / "hub")
    assert summary(built.folder) == []
    assert not trackgen.check_hub(built.folder)


def genome_wide(folder, shift=0):
    """An alignment that, like most, keeps one copy in the cluster; with a further species."""
    left, right, blocks = dna("left", 5000), dna("right", 3000), []
    for part, start in ((left, 0), (spell("a"), 5000), (right, None)):
        blocks.append("a\n")
        for name, own in [*GENOMES.items(), ("w", spell("a"))]:
            text = own[:1000] if start else mutate(part, 0.01, name)
            at = shift + (5000 + len(own) if start is None else start)
            blocks.append(f"s {name}.chr16 {at} {len(text)} + {shift + 8000 + len(own)} {text}\n")
        blocks.append("\n")
    (folder / "genome.maf").write_text("".join(blocks))
    (folder / "tree.nwk").write_text("(((x,y)xy,z)root,w)top;")
    return left, right


def test_a_build_takes_the_cluster_in_place_of_its_own_blocks(folder, tmp_path):
    left, right = genome_wide(tmp_path)
    options = {"tree": tmp_path / "tree.nwk", "reference": "x", "clusters": [folder / "hub"]}
    hub = trackgen.build(tmp_path / "genome.maf", tmp_path / "hub", **options).folder
    for name, layout in (ANCESTORS | {"top": ANCESTORS["root"]}).items():
        assert_same_copies(sequence(hub, name), left + spell(layout) + right)
    assert not trackgen.check_hub(hub)

    region = {"region": "chr16:4001-19000", "tracks": "fasta"}
    hub = trackgen.build(tmp_path / "genome.maf", tmp_path / "around", **region, **options).folder
    expected = left[4000:] + spell(ANCESTORS["xy"]) + right[:1000]
    assert_same_copies(sequence(hub, "xy"), expected)
    with pytest.raises(InputError, match="overlaps another"):
        twice = options | {"clusters": [folder / "hub"] * 2}
        trackgen.build(tmp_path / "genome.maf", tmp_path / "twice", **twice)
    with pytest.raises(InputError, match="cuts the cluster"):
        trackgen.build(tmp_path / "genome.maf", tmp_path / "part", region="chr16:1-6000", **options)
    genome_wide(tmp_path, shift=1)
    with pytest.raises(InputError, match="is not the alignment's sequence"):
        trackgen.build(tmp_path / "genome.maf", tmp_path / "shifted", **options)


def test_the_manual(tmp_path):
    assert run_page("docs/clusters.md", tmp_path).startswith("type\tbranch\tlength\torder\t")
