"""Homology as files: the MAF of true orthologs with each ancestor's blocks, and chains."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
from isal import igzip

from trackgen.clusters.alignment import OrthologAlignment
from trackgen.clusters.dotplot import DotPlot
from trackgen.formats.chain import Blocks, ChainEncoder
from trackgen.formats.maf_writer import HEADER
from trackgen.jit import Records
from trackgen.tracks.base import DataFile
from trackgen.tracks.clusters import KIND
from trackgen.tracks.clusters.regions import Cluster, Region, shown

MAF, LAYOUT = f"{KIND}/orthologs.maf.gz", f"{KIND}/ancestors.json"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Ancestor:
    name: str
    species: list[str]
    blocks: list[int]  # of the MAF, numbered from 1, and negative where they are reversed


@dataclass(frozen=True)
class Layout:
    """What a build needs besides the MAF, to give each ancestor its own copies."""

    format_version: int
    regions: list[Region]
    ancestors: list[Ancestor]  # each after those below it


def write_orthologs(hub: Path, cluster: Cluster, alignment: OrthologAlignment) -> list[DataFile]:
    text = b"".join([HEADER, *_maf(cluster, alignment)])
    (hub / MAF).write_bytes(igzip.compress(text, 1, mtime=0))
    phylogeny = cluster.history.evidence.phylogeny
    ancestors = [
        Ancestor(
            phylogeny.names[node],
            [phylogeny.names[leaf] for leaf in phylogeny.leaves(node)],
            [(block // 2 + 1) * (-1 if block & 1 else 1) for block in blocks],
        )
        for node, blocks in sorted(alignment.ancestors.items())
    ]
    layout = Layout(FORMAT_VERSION, cluster.regions, ancestors)
    (hub / LAYOUT).write_bytes(msgspec.json.encode(layout) + b"\n")
    return [DataFile(MAF, KIND, "maf", ""), DataFile(LAYOUT, KIND, "json", "")]


def _maf(cluster: Cluster, alignment: OrthologAlignment) -> Iterator[bytes]:
    sources = [region.source for region in cluster.regions]
    for block in alignment.blocks:
        yield b"a\n"
        for row in block.rows:
            size, origin = cluster.regions[row.species].size, cluster.origin(row.species)
            start = size - (row.end - origin) if row.reverse else row.start - origin
            fields = f"{start} {row.end - row.start} {'+-'[row.reverse]} {size}"
            text = shown(alignment.text(block, row)).tobytes()
            yield f"s {sources[row.species]} {fields} ".encode() + text + b"\n"
        yield b"\n"


def write_chains(
    hub: Path, cluster: Cluster, alignment: OrthologAlignment, plot: DotPlot
) -> Iterator[DataFile]:
    """Orthologs both ways between each two species, and each species' paralogs both ways."""
    sequences, assemblies = alignment.atoms.sequences, cluster.assemblies
    files: dict[tuple[int, int], list[Records]] = {}
    for one, other, pairs in alignment.pairs():
        files[one, other], files[other, one] = _each(pairs), [*map(_mirrored, _each(pairs))]
    plot = plot.where(plot.within_species(sequences))
    for species, blocks in zip(
        sequences.species_at(plot.spans[0, 0]).tolist(), _each(plot), strict=True
    ):
        files.setdefault((species, species), []).extend((blocks, _mirrored(blocks)))
    for (one, other), chains in sorted(files.items()):
        target, query = assemblies[one], assemblies[other]
        name = "paralogs" if one == other else f"{query.folder}.orthologs"
        path = f"{KIND}/{target.folder}.{name}.chain.gz"
        (hub / path).write_bytes(b"".join(_chain_text(cluster, one, other, chains)))
        yield DataFile(path, KIND, "chain", target.folder, (target.name, query.name))


def _each(plot: DotPlot) -> list[Records]:
    return np.split(plot.blocks, plot.edges[1:-1]) if len(plot) else []


def _mirrored(blocks: Records) -> Records:
    mirror, back = blocks.copy(), (blocks["size"] - 1) * (blocks["step"] < 0)
    mirror["first"], mirror["second"] = blocks["second"] - back, blocks["first"] + back
    return mirror[:: blocks["step"][0]]


def _chain_text(cluster: Cluster, one: int, other: int, chains: list[Records]) -> Iterator[bytes]:
    target, query = ((a.contigs, a.sizes) for a in (cluster.assemblies[s] for s in (one, other)))
    size = cluster.regions[other].size
    for number, blocks in enumerate(chains, 1):
        encoder, zeros = ChainEncoder(target, query, size, number), np.zeros(len(blocks), np.int64)
        reverse, second = blocks["step"] < 0, blocks["second"] - cluster.origin(other)
        second = np.where(reverse, size - 1 - second, second)
        first = blocks["first"] - cluster.origin(one)
        yield encoder.add(Blocks(zeros, first, zeros, second, zeros + reverse, blocks["size"])).text
        yield encoder.finish().text
