"""The files are read back with Biopython and plain string handling, and held against each other."""

import csv
import gzip
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import pytest
from Bio import SeqIO
from Bio.Seq import reverse_complement

from trackgen.errors import InputError
from trackgen.simulate import alignments
from trackgen.simulate.folder import write_simulation
from trackgen.simulate.history import simulate
from trackgen.simulate.mammals import random_tree
from trackgen.simulate.protocol import Protocol
from trackgen.trees import parse_tree, read_tree

EXAMPLE = Path(__file__).parents[2] / "hub"
PROTOCOL = Protocol(length=12_000, chromosomes=2, inversions=8, translocations=3)


def fasta(path):
    with gzip.open(path, "rt") as handle:
        return {record.id: str(record.seq) for record in SeqIO.parse(handle, "fasta")}


def blocks(path):
    text = gzip.decompress(path.read_bytes()).decode()
    return [[line.split() for line in b.splitlines()[1:]] for b in text.split("\n\n")[1:-1]]


def columns(block):
    """Each column as a set of (source, position on the plus strand)."""
    found = defaultdict(set)
    for _, source, start, _, strand, size, text in (row for row in block if row[0] == "s"):
        for at, column in enumerate((c for c, x in enumerate(text) if x != "-"), int(start)):
            found[column].add((source, at if strand == "+" else int(size) - 1 - at))
    return list(found.values())


@pytest.fixture(scope="module")
def simulation():
    return simulate(random_tree(7), PROTOCOL)


@pytest.fixture(scope="module")
def folder(simulation, tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulation")
    write_simulation(simulation, folder, "sp3")
    return folder


@pytest.fixture(scope="module")
def leaves(folder):
    return {
        f"{path.name.removesuffix('.fa.gz')}.{chrom}": bases
        for path in (folder / "genomes").iterdir()
        for chrom, bases in fasta(path).items()
    }


def test_sequences_are_the_simulations(simulation, folder, leaves):
    assert leaves | fasta(folder / "ancestors.fa.gz") == {
        f"{name}.{chrom}": bases
        for name, genome in simulation.genomes().items()
        for chrom, bases in genome.items()
    }
    assert read_tree(folder / "tree.nwk").names == simulation.tree.names


@pytest.mark.parametrize("name", ["true.maf.gz", "multiz.maf.gz"])
def test_rows_quote_the_genomes(folder, leaves, name):
    rows = [row for block in blocks(folder / name) for row in block if row[0] == "s"]
    assert {row[4] for row in rows} == {"+", "-"}
    for _, source, start, size, strand, total, text in rows:
        bases = leaves[source] if strand == "+" else reverse_complement(leaves[source])
        assert len(bases) == int(total)
        assert bases[int(start) :][: int(size)] == text.replace("-", "")


def test_the_true_alignment_has_each_base_once_and_multiz_all_that_the_reference_shares(
    simulation, folder, leaves
):
    true = [column for block in blocks(folder / "true.maf.gz") for column in columns(block)]
    assert sum(map(len, true)) == len(set().union(*true)) == sum(map(len, leaves.values()))
    assert len(true) == simulation.alignment(simulation.tree.leaves).shape[1]
    multiz = [column for block in blocks(folder / "multiz.maf.gz") for column in columns(block)]

    def on_reference(found):
        return {frozenset(c) for c in found if any(name.startswith("sp3.") for name, _ in c)}

    assert on_reference(multiz) == on_reference(true)


def test_multiz_blocks_tile_the_reference(folder):
    first = [block[0] for block in blocks(folder / "multiz.maf.gz")]
    assert {(row[1][:4], row[4]) for row in first} == {("sp3.", "+")}
    for left, right in pairwise(first):
        assert int(right[2]) == (int(left[2]) + int(left[3]) if left[1] == right[1] else 0)


def test_i_and_e_lines_describe_the_neighbouring_rows(tmp_path):
    write_simulation(simulate(random_tree(7), Protocol(length=12_000)), tmp_path)
    lines = defaultdict(list)
    for block in blocks(tmp_path / "multiz.maf.gz"):
        for line in block[1:]:
            lines[line[1]].append(line)
    statuses = set()
    for own in lines.values():
        rows = [at for at, line in enumerate(own) if line[0] == "s"]
        assert own[1][2:4] == own[-1][4:] == ["N", "0"]
        for left, right in pairwise(rows):
            end = int(own[left][2]) + int(own[left][3])
            gap = int(own[right][2]) - end
            status = "I" if gap else "C"
            assert own[left + 1][4:] == own[right + 1][2:4] == [status, str(gap)]
            for line in own[left + 2 : right]:
                assert line == ["e", line[1], str(end), str(gap), *own[left][4:6], status]
                statuses.add(status)
    assert statuses == {"C", "I"}


def test_a_huge_true_block_is_cut(simulation, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(alignments, "MAX_BLOCK_CELLS", 700)
    write_simulation(simulation, tmp_path, "sp3")
    cut, whole = blocks(tmp_path / "true.maf.gz"), blocks(folder / "true.maf.gz")
    assert max(len(block[0][6]) for block in cut) == 100
    assert sorted(sorted(c) for b in cut for c in columns(b)) == sorted(
        sorted(c) for b in whole for c in columns(b)
    )


def test_synteny_blocks_are_the_same_sequence_in_every_genome(tmp_path):
    write_simulation(simulate(parse_tree("((a:1e-9,b:1e-9):1e-9,c:1e-9);"), PROTOCOL), tmp_path)
    found = defaultdict(list)
    with (tmp_path / "synteny.tsv").open() as handle:
        for row in csv.DictReader(handle, delimiter="\t"):
            if row["genome"] in ("a", "b", "c"):
                genome = fasta(tmp_path / "genomes" / f"{row['genome']}.fa.gz")
                bases = genome[row["chrom"]][int(row["start"]) : int(row["end"])]
                found[row["block"]].append(
                    bases if row["strand"] == "+" else reverse_complement(bases)
                )
    assert len(found) == 2 + 2 * 8 + 2 * 3
    assert all(copies == copies[:1] * 3 for copies in found.values())


def test_multiz_only(simulation, folder, tmp_path):
    write_simulation(simulation, tmp_path, "sp3", multiz_only=True)
    assert {path.name for path in tmp_path.iterdir()} == {"tree.nwk", "multiz.maf"}
    expected = gzip.decompress((folder / "multiz.maf.gz").read_bytes())
    assert (tmp_path / "multiz.maf").read_bytes() == expected


def test_names_stay_inside_the_folder(tmp_path):
    tree = parse_tree("(('../../x':0.1,'Mus musculus':0.1):0.1,'猫':0.1);")
    write_simulation(simulate(tree, Protocol(length=500)), tmp_path)
    names = {path.name.removesuffix(".fa.gz") for path in (tmp_path / "genomes").iterdir()}
    assert (
        names
        == {".._.._x", "Mus_musculus", "猫"}
        == set(read_tree(tmp_path / "tree.nwk").names[:3])
    )


def test_nothing_is_overwritten(simulation, folder, tmp_path):
    with pytest.raises(InputError, match="not an empty folder"):
        write_simulation(simulation, folder)
    with pytest.raises(InputError, match="not a leaf"):
        write_simulation(simulation, tmp_path / "new", "yeti")
    assert not (tmp_path / "new").exists()


def test_the_example_is_what_its_readme_makes(tmp_path):
    write_simulation(simulate(read_tree(EXAMPLE / "tree.nwk"), Protocol(length=30_000)), tmp_path)
    assert blocks(tmp_path / "multiz.maf.gz") == blocks(EXAMPLE / "alignment.maf.gz")
