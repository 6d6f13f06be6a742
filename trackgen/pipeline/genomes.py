"""Opens the genomes of `--genomes`, and holds the alignment against them."""

from pathlib import Path

import numpy as np

from trackgen.alignment.species import Sources, listing, near_matches
from trackgen.alignment.spool import Spool, slabs
from trackgen.dna import COMPLEMENT, EVIDENCE
from trackgen.errors import InputError
from trackgen.formats.maf import ALIGNED, Blocks
from trackgen.genomes import Genome, find_genomes
from trackgen.hub.index import Input
from trackgen.jit import Bytes, Ints, Records, kernel
from trackgen.pipeline.options import Report

_REACH = 1 << 20  # rows that start within one such stretch of a contig are fetched together
_DOT = ord(".")


def open_genomes(
    folder: Path, sources: Sources, spool: Spool, table: Records, scratch: Path, report: Report
) -> dict[int, Genome]:
    """By leaf. Species need not all have one."""
    names = sources.tree.names
    used = {leaf for leaf, size in zip(sources.leaves, sources.sizes, strict=True) if size >= 0}
    paths = {sources.leaf_named(name): path for name, path in find_genomes(folder).items()}
    paths = {leaf: paths[leaf] for leaf in sorted(paths) if leaf >= 0 and leaf in used}
    if not paths:
        example = names[spool.reference]
        raise InputError(f"{folder} has no genome named after a species, such as {example}.fa")
    if lacking := [names[leaf] for leaf in sorted(used) if leaf >= 0 and leaf not in paths]:
        report.notes.append(f"{folder.name} has no genome for {listing(lacking, 10)}.")
    genomes = {leaf: Genome.open(path, scratch / f"genome{leaf}") for leaf, path in paths.items()}
    for path in paths.values():
        if report.intervals:  # a checksum would cost far more than the region does
            report.files.append(Input("genome", path.name, path.stat().st_size, ""))
            report.stamps.append(path.stat().st_mtime_ns)
        else:
            report.files.append(Input.of("genome", path))
    for leaf, contig, size in zip(sources.leaves, sources.contigs, sources.sizes, strict=True):
        if leaf in genomes and size >= 0:
            _check_size(genomes[leaf], contig, size)
    for slab in slabs(table):
        _check_rows(spool.load(table[slab]), sources, genomes)
    return genomes


def _check_size(genome: Genome, contig: str, size: int) -> None:
    if contig not in genome.sizes:
        hint = near_matches(contig, list(genome.sizes)[:10_000])
        raise InputError(f"{genome.path} lacks the alignment's contig {contig}{hint}")
    if genome.sizes[contig] != size:
        raise InputError(
            f"{genome.path}: {contig} has {genome.sizes[contig]:,} bases here and {size:,} in the "
            "alignment. Is this another version of the assembly?"
        )


def _check_rows(blocks: Blocks, sources: Sources, genomes: dict[int, Genome]) -> None:
    rows, widths = blocks.rows, blocks.widths[blocks.row_blocks]
    usable = (rows["kind"] == ALIGNED) & (rows["size"] > 0) & np.isin(rows["leaf"], list(genomes))
    which = np.flatnonzero(usable)
    stretch = rows["source"][which].astype(np.int64) << 32 | rows["start"][which] // _REACH
    order = np.argsort(stretch, kind="stable")
    for group in (
        np.split(which[order], np.flatnonzero(np.diff(stretch[order])) + 1) if len(which) else []
    ):
        starts, source = rows["start"][group].astype(np.int64), rows["source"][group[0]]
        genome, contig = genomes[sources.leaves[source]], sources.contigs[source]
        start, end = int(starts.min()), int((starts + rows["size"][group]).max())
        bases = genome.fetch(contig, start, end)
        at = _first_difference(blocks.text, rows, widths, group, bases, start, EVIDENCE, COMPLEMENT)
        if at >= 0:
            raise InputError(
                f"{genome.path}: {contig}:{at + 1} is {chr(bases[at - start])}, which disagrees "
                "with the alignment. Is this another version of the assembly?"
            )


@kernel
def _first_difference(
    text: Bytes,
    rows: Records,
    widths: Ints,
    group: Ints,
    bases: Bytes,
    origin: int,
    sets: Bytes,
    complement: Bytes,
) -> int:
    """N and other codes agree with any base that they stand for."""
    for index in group:
        row = rows[index]
        at = int(row["start"])
        for column in range(widths[index]):
            letter = text[row["text"] + (widths[index] - 1 - column if row["reverse"] else column)]
            if letter > _DOT:
                if (
                    not sets[complement[letter] if row["reverse"] else letter]
                    & sets[bases[at - origin]]
                ):
                    return at
                at += 1
    return -1
