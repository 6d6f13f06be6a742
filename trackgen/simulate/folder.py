"""A simulation as a folder of standard files."""

import csv
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
from xopen import xopen

from trackgen.errors import InputError
from trackgen.formats.fasta import FastaEncoder
from trackgen.formats.maf_writer import HEADER, format_blocks
from trackgen.jit import Bytes, Records
from trackgen.phylo.tree import Tree
from trackgen.simulate.alignments import Aligner
from trackgen.simulate.clusters import GENE_LENGTH, SimulatedCluster
from trackgen.simulate.history import EVENT, EVENT_TYPES, Genomes, Simulation
from trackgen.simulate.transposons import FAMILIES
from trackgen.trees import format_tree

TREE = "tree.nwk"
GENOMES = "genomes"
ANCESTORS = "ancestors.fa.gz"
TRUE_MAF = "true.maf.gz"
MULTIZ_MAF = "multiz.maf"
EVENTS = "events.tsv"
SYNTENY = "synteny.tsv"
GENES = "genes.gff3"


def require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and is not an empty folder: choose another")


def write_simulation(
    simulation: Simulation, folder: Path, reference: str | None = None, multiz_only: bool = False
) -> None:
    """`reference` is by default human, or else the first leaf.

    With `multiz_only`, write just the tree and an uncompressed multiz.maf, for benchmarks.
    """
    tree = simulation.tree
    leaves = tree.names[: tree.n_leaves]
    reference = reference or ("human" if "human" in leaves else leaves[0])
    if reference not in leaves:
        raise InputError(f"the reference {reference!r} is not a leaf of the tree")
    _start(folder, tree)
    if multiz_only:
        _write_multiz(simulation, folder, tree.number[reference])
    else:
        _write_truth(simulation, folder, tree.number[reference])


def write_cluster(cluster: SimulatedCluster, folder: Path) -> None:
    """Each genome is one record, named like the genome."""
    _start(folder, cluster.tree)
    (folder / GENOMES).mkdir()
    bases = {name: sites["base"].copy() for name, sites in cluster.genomes.items()}
    for name in cluster.species:
        _write_fasta(folder / GENOMES / f"{name}.fa", [(name, bases.pop(name))])
    if bases:
        _write_fasta(folder / ANCESTORS, bases.items())
    with (folder / EVENTS).open("w", encoding="utf-8") as events:
        _write_rows(events, [("type", "branch", "length", "orientation", "tandem")])
        rows = ((e.type, e.branch, e.length, e.orientation, int(e.tandem)) for e in cluster.events)
        _write_rows(events, rows)
    with (folder / GENES).open("w", encoding="utf-8") as genes:
        genes.write("##gff-version 3\n")
        for number, (name, middle) in cluster.genes().items():
            first = max(middle - GENE_LENGTH // 2, 0) + 1
            last = min(middle + GENE_LENGTH // 2, len(cluster.genomes[name]))
            fields = name, "trackgen", "CDS", first, last, ".", "+", 0, f"ID=gene{number}"
            _write_rows(genes, [fields])


def _start(folder: Path, tree: Tree | None) -> None:
    require_empty(folder)
    folder.mkdir(parents=True, exist_ok=True)
    if tree:
        (folder / TREE).write_text(format_tree(tree) + "\n", encoding="utf-8")


def _create(path: Path) -> IO[bytes]:
    return xopen(path, "wb", threads=0)


@contextmanager
def _create_maf(path: Path) -> Iterator[IO[bytes]]:
    with _create(path) as maf:
        maf.write(HEADER)
        yield maf
        maf.write(b"\n")


def _write_multiz(simulation: Simulation, folder: Path, reference: int) -> None:
    with _create_maf(folder / MULTIZ_MAF) as maf:
        for segment in simulation.segments(reference):
            blocks = Aligner(simulation, segment, reference).multiz_blocks()
            maf.writelines(format_blocks(blocks, context=True))


def _write_truth(simulation: Simulation, folder: Path, reference: int) -> None:
    with (
        tempfile.TemporaryFile(dir=folder) as spool,
        _create_maf(folder / TRUE_MAF) as true,
        _create_maf(folder / f"{MULTIZ_MAF}.gz") as multiz,
        (folder / EVENTS).open("w", encoding="utf-8") as events,
    ):
        genomes = Genomes(simulation, np.memmap(spool, np.uint8, "w+", shape=simulation.size.sum()))
        _write_rows(events, [EVENT.names or ()])
        _write_events(events, simulation, simulation.rearrangements())
        for segment in simulation.segments(reference):
            aligner = Aligner(simulation, segment, reference)
            true.writelines(format_blocks(aligner.true_blocks(), context=False))
            multiz.writelines(format_blocks(aligner.multiz_blocks(), context=True))
            _write_events(events, simulation, simulation.indels(segment))
            genomes.add(segment)
        _write_genomes(simulation, genomes, folder)
    with (folder / SYNTENY).open("w", encoding="utf-8") as synteny:
        _write_synteny(synteny, simulation)


def _write_genomes(simulation: Simulation, genomes: Genomes, folder: Path) -> None:
    tree = simulation.tree
    (folder / GENOMES).mkdir()
    for leaf in tree.leaves:
        _write_fasta(folder / GENOMES / f"{tree.names[leaf]}.fa.gz", genomes.of(leaf))
    single = len(simulation.chromosomes) == 1
    records = (
        (tree.names[node] if single else f"{tree.names[node]}.{chrom}", bases)
        for node in reversed(tree.ancestors)
        for chrom, bases in genomes.of(node)
    )
    _write_fasta(folder / ANCESTORS, records)


def _write_fasta(path: Path, records: Iterable[tuple[str, Bytes]]) -> None:
    with _create(path) as handle:
        for name, bases in records:
            handle.write(FastaEncoder([name], np.array([len(bases)])).add(bases).data)


def _write_rows(handle: IO[str], rows: Iterable[Iterable[object]]) -> None:
    csv.writer(handle, delimiter="\t", lineterminator="\n").writerows(rows)


def _write_events(handle: IO[str], simulation: Simulation, events: Records) -> None:
    labels = {
        "branch": simulation.tree.names,
        "type": EVENT_TYPES,
        "parent_chrom": simulation.chromosomes,
        "chrom": simulation.chromosomes,
        "family": [*(family.name for family in FAMILIES), "."],
    }
    columns = [
        np.array(labels[name], object)[events[name]] if name in labels else events[name].tolist()
        for name in EVENT.names or ()
    ]
    _write_rows(handle, zip(*columns, strict=True))


def _write_synteny(handle: IO[str], simulation: Simulation) -> None:
    """Where each stretch that no rearrangement has broken lies in each genome."""
    first = np.flatnonzero(np.diff(simulation.synteny_block, prepend=-1))
    starts = np.minimum.reduceat(simulation.start, first, axis=1)
    ends = starts + np.add.reduceat(simulation.size, first, axis=1)
    chroms, flipped = simulation.chrom[:, first], simulation.flipped[:, first]
    _write_rows(handle, [("genome", "chrom", "start", "end", "block", "strand")])
    for node, name in enumerate(simulation.tree.names):
        order = np.lexsort((starts[node], chroms[node]))
        rows = (
            (
                *(name, simulation.chromosomes[chroms[node, block]]),
                *(starts[node, block], ends[node, block], block + 1),
                "-" if flipped[node, block] else "+",
            )
            for block in order[ends[node, order] > starts[node, order]]
        )
        _write_rows(handle, rows)
