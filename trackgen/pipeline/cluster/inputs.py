"""Reads a cluster's sequences, from one FASTA for each species or from a MAF, and its genes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
from Bio.SeqIO.FastaIO import SimpleFastaParser
from xopen import xopen

from trackgen.alignment.species import listing, near_matches
from trackgen.clusters.dotplot import UNSEEN, DotPlot, Sequences
from trackgen.clusters.gene_trees import Gene
from trackgen.dna import BASE_SETS, LOWER_CASE, complement
from trackgen.errors import InputError
from trackgen.formats import maf
from trackgen.formats.genes import read_genes
from trackgen.formats.maf_stream import MafStream
from trackgen.genomes import species_of
from trackgen.hub.index import Input
from trackgen.jit import Bytes
from trackgen.phylo.tree import Tree
from trackgen.pipeline.cluster.maf import copy_letters, parse_all, plot_of
from trackgen.pipeline.options import PathName
from trackgen.tracks.clusters.regions import Region

MAX_LENGTH = 10_000_000  # of one species
MAX_SPECIES = 30

_RANGE = re.compile(r"(?:^|range=)([^\s=]+):([\d,]{1,20})-([\d,]{1,20})(?![\d,])")
_MINUS = re.compile(r"\(-\)|/rc\b|strand=-")  # from bedtools, samtools and UCSC
_SPECIES_END = re.compile(r"\.(?!\d+(\.|$))|\||$")  # not the dot in GCA_028858775.2


@dataclass(frozen=True, eq=False)
class Loci:
    sequences: Sequences
    regions: list[Region]  # by species
    files: list[Input]
    plot: DotPlot | None  # if alignments were given


def as_paths(names: PathName | Sequence[PathName]) -> list[Path]:
    return [Path(name) for name in ([names] if isinstance(names, str | PathLike) else names)]


def read_loci(paths: Sequence[Path], tree: Tree | None) -> Loci:
    if not paths:
        raise InputError("give one FASTA file for each species, or a MAF")
    fasta = [path for path in paths if species_of(path) is not None]
    if fasta and len(fasta) < len(paths):
        other = next(path for path in paths if path not in fasta)
        raise InputError(f"{other} is not named like a FASTA file: give FASTA files, or MAF files")
    return _read_fastas(paths) if fasta else _read_mafs(paths, tree)


def _check_species(names: Sequence[str]) -> None:
    if len(names) > MAX_SPECIES:
        raise InputError(f"{len(names)} species are over the limit of {MAX_SPECIES}")


def _several_contigs(where: object, species: str, contigs: Sequence[str]) -> InputError:
    return InputError(
        f"{where}: {species} has several sequences ({listing(contigs, 5)}), and their order "
        "decides the history. Give one for each species: join contigs in order, with Ns between"
    )


def _too_long(where: object) -> InputError:
    return InputError(f"{where} is over the limit of {MAX_LENGTH:,} bases: cut out the cluster")


def _read_fastas(paths: Sequence[Path]) -> Loci:
    named: dict[str, Path] = {}
    for path in paths:
        if (name := re.sub(r"\s", " ", species_of(path) or path.name)) in named:
            raise InputError(f"{named[name]} and {path} both stand for the species {name}")
        named[name] = path
    _check_species(list(named))
    regions, letters = zip(*(_read_fasta(*each) for each in named.items()), strict=True)
    files = [Input.of("sequence", path) for path in named.values()]
    return Loci(Sequences.of(list(named), letters), list(regions), files, None)


def _read_fasta(species: str, path: Path) -> tuple[Region, Bytes]:
    if path.suffix.lower() == ".2bit":
        raise InputError(f"{path}: write each species' cluster as FASTA, with twoBitToFa")
    with xopen(path, "rt", encoding="utf-8-sig", errors="replace", threads=0) as handle:
        try:
            lines = handle.read(2 * MAX_LENGTH).splitlines()
        except Exception as error:  # each kind of compression has its own
            raise InputError(f"{path} is cut off or damaged ({error})") from None
    records = list(SimpleFastaParser(iter(line.strip() for line in lines if line.strip())))
    if len(records) > 1:
        raise _several_contigs(path, species, [title for title, _ in records])
    if not records or not records[0][1]:
        raise InputError(f"{path} has no sequence in FASTA format")
    title, text = records[0]
    if len(text) > MAX_LENGTH:
        raise _too_long(path)
    letters = np.frombuffer(bytearray(text, "ascii", "replace"), np.uint8)
    letters[(letters | LOWER_CASE) == ord("x")] = ord("N")
    if not BASE_SETS[letters].all():
        letter = text[int(BASE_SETS[letters].argmin())]
        line = next(n for n, row in enumerate(lines, 1) if letter in row and ">" not in row)
        raise InputError.at(path, line, f"{letter!r} is not a DNA letter")
    if not set("ACGT") & set(text):
        letters &= 0xFF ^ LOWER_CASE  # all in lower case is a habit, not masking
    if not np.isin(letters, list(b"ACGT")).any():
        raise InputError(f"{path} has no base but N")
    region = _locate(path, species, title, len(letters))
    minus = _RANGE.search(title) and _MINUS.search(title)
    return region, complement(letters[::-1]) if minus else letters


def _locate(where: object, species: str, title: str, size: int) -> Region:
    """A range counts from 1, as browsers write it; or from 0, if only that fits its length."""
    found = _RANGE.search(title)
    if not found:
        return Region(species, (title.split() or [species])[0], 0, size)
    first, last = (int("0" + number.replace(",", "")) for number in found.groups()[1:])
    if last - first not in (size, size - 1) or last < size:
        raise InputError(f"{where}: {found[0]} does not fit a sequence of {size:,} bases")
    return Region(species, found[1], last - size, last)


def _read_mafs(paths: Sequence[Path], tree: Tree | None) -> Loci:
    streams = [MafStream(path) for path in paths]
    chunks = [parsed for stream in streams for parsed in parse_all(stream)]
    where = listing([stream.name for stream in streams], 3)
    found = _windows(where, chunks, tree)
    letters = [np.full(end - start, UNSEEN, np.uint8) for _, _, start, end in found]
    sequences = Sequences.of([region.species for _, region, _, _ in found], letters)
    origin = {row[0]: int(at) - row[2] for row, at in zip(found, sequences.offsets, strict=False)}
    plots = []
    for parsed in chunks:
        origins = [origin.get(source, 0) for source in parsed.sources]
        copy_letters(parsed.blocks, origins, sequences.letters)
        plots.append(plot_of(parsed.blocks, origins))
    files = [Input("alignment", s.path.name, s.size, s.sha256) for s in streams]
    return Loci(sequences, [region for _, region, _, _ in found], files, DotPlot.join(plots))


def _windows(
    where: str, chunks: list[maf.Parsed], tree: Tree | None
) -> list[tuple[bytes, Region, int, int]]:
    """For each species: its name on rows, its region, and the range of those rows that it is.

    That is all of a sequence of a cluster's size, but only the aligned part of a chromosome.
    """
    seen: dict[bytes, tuple[int, int, int]] = {}
    for parsed in chunks:
        rows = parsed.blocks.rows[parsed.blocks.rows["kind"] == maf.ALIGNED]
        for source in np.unique(rows["source"]).tolist():
            own, name = rows[rows["source"] == source], parsed.sources[source]
            start, end = int(own["start"].min()), int((own["start"] + own["size"]).max())
            low, high, size = seen.get(name, (start, end, int(parsed.source_sizes[source])))
            if size != parsed.source_sizes[source]:
                raise InputError(f"{where}: {name.decode(errors='replace')} has two sizes")
            seen[name] = min(low, start), max(high, end), size
            _check_species(list({_split(name, tree)[0] for name in seen}))
    if not seen:
        raise InputError(f"{where}: no alignment blocks were found")
    found: dict[str, tuple[bytes, Region, int, int]] = {}
    for name, (start, end, size) in seen.items():
        species, contig = _split(name, tree)
        if species in found:
            raise _several_contigs(where, species, [found[species][1].chrom, contig])
        start, end = (0, size) if size <= MAX_LENGTH else (start, end)
        if end - start > MAX_LENGTH:
            raise _too_long(f"{where}: {species}")
        whole = _locate(where, species, contig, size)
        region = Region(species, whole.chrom, whole.start + start, whole.start + end)
        found[species] = name, region, start, end
    return list(found.values())


def _split(source: bytes, tree: Tree | None) -> tuple[str, str]:
    """The species and contig of a row. The tree's names may have dots of their own."""
    name = source.decode(errors="replace")
    for leaf in sorted(tree.names[: tree.n_leaves] if tree else (), key=len, reverse=True):
        if re.match(re.escape(leaf.replace(" ", "_")) + r"([.|]|$)", name):
            return leaf, name[len(leaf) + 1 :] or name
    species = _SPECIES_END.split(name, maxsplit=1)[0] or name
    return species, name[len(species) + 1 :] or name


def fit_tree(tree: Tree, path: Path, species: list[str]) -> Tree | None:
    """Pruned to the species, and with their spelling: Newick writes a space as an underscore."""
    spelt = {name.replace(" ", "_"): name for name in species}
    names = [spelt.get(name.replace(" ", "_"), name) for name in tree.names]
    leaves = names[: tree.n_leaves]
    if missing := [name + near_matches(name, leaves) for name in species if name not in leaves]:
        raise InputError(f"{path} has no leaf for {listing(missing)}. It has {listing(leaves)}")
    return Tree(tuple(names), tree.parent, tree.lengths).pruned(species) if species[1:] else None


def locate_genes(path: Path, loci: Loci) -> list[Gene]:
    """One for each locus: its longest transcript. A sequence goes by `species.contig`, by the
    species, or by the contig if only one species has it."""
    places: dict[str, list[tuple[int, int]]] = {}  # name -> species, and where its 0 is
    for index, region in enumerate(loci.regions):
        whole = (region.chrom, f"{region.species}.{region.chrom}")
        for name in {*whole, region.species, region.contig, region.label}:
            places.setdefault(name, []).append((index, region.start * (name in whole)))
    genes = []
    for transcript in read_genes(path):
        start, end = transcript.exons[0][0], transcript.exons[-1][1]
        homes = [
            (index, zero)
            for index, zero in places.get(transcript.chrom, ())
            if zero <= start and end <= zero + loci.regions[index].size
        ]
        if len(homes) > 1:
            example = f"{loci.regions[homes[0][0]].species}.{transcript.chrom}"
            raise InputError(f"{path}: several species have {transcript.chrom}; write {example}")
        for index, zero in homes:
            shift = int(loci.sequences.offsets[index]) - zero
            genes.append(Gene(transcript.name, start + shift, end + shift))
    if not genes:
        regions = listing([f"{region.species} {region.label}" for region in loci.regions])
        raise InputError(f"{path} has no gene within the cluster: {regions}")
    kept: list[Gene] = []
    for gene in sorted(genes, key=lambda gene: gene.start - gene.end):
        if all(gene.end <= other.start or other.end <= gene.start for other in kept):
            kept.append(gene)
    return sorted(kept, key=lambda gene: gene.start)
