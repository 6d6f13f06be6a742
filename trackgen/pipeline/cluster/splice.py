"""Puts a cluster's true orthologs into a build, in place of the alignment's own blocks there.

The build calls the bases. Which copies an ancestor had, and in what order, comes from the
cluster's history, as that ancestor's arrangement of pieces.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import msgspec
import numpy as np

from trackgen.alignment.blocks import clip, keep_rows
from trackgen.alignment.order import put_in_order
from trackgen.alignment.regions import Regions
from trackgen.alignment.species import Contigs, listing
from trackgen.alignment.spool import slabs
from trackgen.alignment.tidy import reference_rows, tidy
from trackgen.dna import BASE_SETS
from trackgen.errors import InputError
from trackgen.formats import maf
from trackgen.formats.maf_stream import MafStream
from trackgen.hub.index import Input
from trackgen.jit import Bools, Records
from trackgen.pipeline.cluster.inputs import as_paths
from trackgen.pipeline.cluster.maf import copy_letters, parse_all
from trackgen.pipeline.cluster.order import Spliced, rearranged
from trackgen.pipeline.options import PathName, Report, Settings
from trackgen.pipeline.read import Alignment
from trackgen.pipeline.reconstruct import Plan, plan
from trackgen.tracks.clusters.orthologs import FORMAT_VERSION, LAYOUT, MAF, Layout
from trackgen.tracks.clusters.regions import Region

_MOST_DIFFERING = 0.01  # of the reference's bases, between the cluster and the alignment


@dataclass(frozen=True)
class _Home:
    """Where a species' cluster lies among the alignment's sequences."""

    region: Region
    leaf: int
    contig: str
    size: int  # of the contig
    start: int

    @property
    def end(self) -> int:
        return self.start + self.region.size


def plan_with_clusters(
    alignment: Alignment, settings: Settings, hubs: PathName | Sequence[PathName], report: Report
) -> Plan:
    spliced: list[Spliced] = []
    for hub in as_paths(hubs):
        layout = _read_layout(hub)
        homes = _find_homes(alignment, layout, hub, report)
        if _is_in_region(homes[0], hub, report):
            report.files += [Input.of("cluster", hub / name) for name in (MAF, LAYOUT)]
            alignment, more = _splice(alignment, layout, homes, hub, spliced, report)
            spliced.append(more)
    first_rows = alignment.order.blocks["first_row"].copy()  # planning stores some blocks anew
    planned = plan(alignment, settings)
    for cluster in spliced:
        planned = replace(planned, pieces=rearranged(planned, cluster, first_rows))
    return planned


def _read_layout(hub: Path) -> Layout:
    if not (hub / LAYOUT).is_file():
        raise InputError(
            f"--clusters: {hub} is not a hub that `trackgen cluster` made of several species"
        )
    try:
        fields = msgspec.json.decode((hub / LAYOUT).read_bytes(), type=dict)
        if msgspec.convert(fields.get("format_version"), int) > FORMAT_VERSION:
            raise InputError(f"{hub / LAYOUT} is from a later trackgen: upgrade it")
        return msgspec.convert(fields, Layout)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{hub / LAYOUT} is damaged: {error}") from None


def _find_homes(alignment: Alignment, layout: Layout, hub: Path, report: Report) -> list[_Home]:
    """The reference's comes first."""
    homes, strangers, reference = [], [], alignment.spool.reference
    for region in layout.regions:
        leaf = alignment.sources.leaf_named(region.species)
        if leaf < 0 or alignment.full_tree.names[leaf] not in alignment.tree.number:
            strangers.append(region.species)
            continue
        sizes = dict(
            zip(alignment.contigs.names[leaf], alignment.contigs.sizes[leaf].tolist(), strict=True)
        )
        if sizes.get(region.contig) == region.size:  # an alignment of the cluster alone
            homes.append(_Home(region, leaf, region.contig, region.size, 0))
        elif sizes.get(region.chrom, 0) >= region.end:
            homes.append(_Home(region, leaf, region.chrom, sizes[region.chrom], region.start))
        elif region.chrom in sizes or leaf == reference or leaf in alignment.genomes:
            raise InputError(
                f"--clusters: {hub} has {region.species} at {region.label}, which the alignment "
                f"lacks; it has {listing(list(sizes), 5)}. A FASTA header such as "
                "chr16:100001-200000 gives a cluster its place"
            )
        else:
            homes.append(_Home(region, leaf, region.chrom, region.end, region.start))
    homes.sort(key=lambda home: home.leaf != reference)
    if len(homes) < 2 or homes[0].leaf != reference:
        raise InputError(
            f"--clusters: {hub} must have the reference, {alignment.full_tree.names[reference]}, "
            f"and another aligned species. It has {listing([r.species for r in layout.regions])}"
        )
    if strangers:
        report.notes.append(f"Left out of {hub}, not being aligned: {listing(strangers)}.")
    return homes


def _is_in_region(home: _Home, hub: Path, report: Report) -> bool:
    if not report.intervals:
        return True
    regions = Regions.of(report.intervals)
    start, end = regions.origins([home.contig])[0] + np.array([home.start, home.end])
    shared = (np.minimum(regions.ends, end) - np.maximum(regions.starts, start)).clip(0).sum()
    if 0 < shared < end - start:
        raise InputError(f"--region cuts the cluster in {hub}: take in all of {home.region.label}")
    if not shared:
        report.notes.append(f"The cluster in {hub} lies outside the region.")
    return bool(shared)


def _splice(
    alignment: Alignment,
    layout: Layout,
    homes: list[_Home],
    hub: Path,
    earlier: list[Spliced],
    report: Report,
) -> tuple[Alignment, Spliced]:
    spool, sources = alignment.spool, alignment.sources
    texts = dict(_on_genomes(alignment, homes, hub / MAF))
    parsed = maf.parse(np.frombuffer(bytearray().join(texts.values()), np.uint8))
    ends = np.cumsum(parsed.blocks.widths)
    (blocks,), _ = tidy(parsed, sources, spool.reference, None)
    table = spool.append(blocks)
    edges = np.searchsorted(np.cumsum(table["width"]), np.append(0, ends), "right").tolist()
    parts = {number: range(*pair) for number, pair in zip(texts, pairwise(edges), strict=True)}

    kept, replaced = _cut_out(alignment, homes[0])
    kept = kept[~_hold_cluster(alignment, kept, homes[1:])]
    if any(np.isin(replaced["first_row"], cluster.first_rows).any() for cluster in earlier):
        raise InputError(f"--clusters: {hub} overlaps another cluster")
    _check_bases(alignment, homes[0], table, replaced, hub)
    contigs = Contigs.of(sources, {leaf: g.sizes for leaf, g in alignment.genomes.items()})
    regions, counts = Regions.of(report.intervals) if report.intervals else None, Counter[str]()
    order = put_in_order(
        spool, np.concatenate([kept, table], dtype=table.dtype), contigs, regions, counts
    )
    report.skipped.update(counts)
    leaves = {home.region.species: home.leaf for home in homes}
    spliced = Spliced(layout, leaves, table["first_row"], parts)
    return replace(alignment, order=order, contigs=contigs), spliced


def _on_genomes(
    alignment: Alignment, homes: list[_Home], path: Path
) -> Iterator[tuple[int, bytes]]:
    """Each block in the alignment's names and coordinates.

    A species without a row is marked as unknown, since the history has already said who had it.
    """
    names, contigs = [n.replace(" ", "_") for n in alignment.full_tree.names], alignment.contigs
    places = {
        leaf: (some[0], int(contigs.sizes[leaf][0]))
        for leaf, some in enumerate(contigs.names)
        if some
    }
    places |= {home.leaf: (home.contig, home.size) for home in homes}
    unknown = {
        leaf: f"e {names[leaf]}.{contig} 0 0 + {size} M\n".encode()
        for leaf, (contig, size) in places.items()
    }
    by_source, number = {home.region.source.encode(): home for home in homes}, 0
    for parsed in parse_all(MafStream(path)):
        blocks = parsed.blocks
        for width, span in zip(
            blocks.widths.tolist(), pairwise(blocks.first_row.tolist()), strict=True
        ):
            number, lines = number + 1, {}
            for at, start, size, source, _, _, reverse in blocks.rows[slice(*span)].tolist():
                if home := by_source.get(parsed.sources[source]):
                    start += home.start
                    start = home.size - start - size if reverse else start
                    place = f"{start} {size} {'+-'[reverse]} {home.size}"
                    head = f"s {names[home.leaf]}.{home.contig} {place} "
                    lines[home.leaf] = (
                        head.encode() + blocks.text[at : at + width].tobytes() + b"\n"
                    )
            if lines:
                absent = (line for leaf, line in unknown.items() if leaf not in lines)
                yield number, b"".join([b"a\n", *lines.values(), *absent, b"\n"])


def _cut_out(alignment: Alignment, home: _Home) -> tuple[Records, Records]:
    """The blocks outside the reference's cluster, and those inside, cut at its edges."""
    spool, blocks = alignment.spool, alignment.order.blocks
    start, meets = blocks["start"].astype(np.int64), _meets(alignment, blocks, home)
    if not meets.any():
        return blocks, blocks[:0]
    first, last = np.flatnonzero(meets)[[0, -1]].tolist()

    def part(index: int, low: int, high: int) -> Records:
        loaded = spool.load(blocks[index : index + 1])
        rows = reference_rows(loaded, spool.reference)
        table = spool.append(
            clip(loaded, np.zeros(1, np.int64), rows, np.array([low]), np.array([high]))
        )
        return table[table["source"] >= 0]

    kept, inside = [blocks[:first], blocks[last + 1 :]], blocks[first : last + 1]
    if start[first] < home.start:
        kept.append(part(first, 0, home.start))
    if start[last] + blocks["size"][last] > home.end:
        kept.append(part(last, home.end, home.size))
    return np.concatenate(kept, dtype=blocks.dtype), inside


def _hold_cluster(alignment: Alignment, blocks: Records, homes: list[_Home]) -> Bools:
    """By block: it lacks the reference, and has part of another species' cluster."""
    held, loose = np.zeros(len(blocks), np.bool_), np.flatnonzero(blocks["source"] < 0)
    for slab in slabs(blocks[loose]) if len(loose) else ():
        loaded = alignment.spool.load(blocks[loose[slab]])
        for home in homes:
            held[loose[slab][loaded.row_blocks[_meets(alignment, loaded.rows, home)]]] = True
    return held


def _meets(alignment: Alignment, table: Records, home: _Home) -> Bools:
    """Which rows, or blocks by their reference row, overlap a species' cluster."""
    sources = list(zip(alignment.sources.leaves, alignment.sources.contigs, strict=True))
    own = [number for number, each in enumerate(sources) if each == (home.leaf, home.contig)]
    start, end = table["start"], table["start"].astype(np.int64) + table["size"]
    meets: Bools = np.isin(table["source"], own) & (start < home.end) & (end > home.start)
    return meets


def _check_bases(alignment: Alignment, home: _Home, new: Records, old: Records, hub: Path) -> None:
    """A header that is off by one, or from another assembly, would misplace every track."""
    both = np.concatenate([new, old], dtype=new.dtype)
    both = both[both["source"] >= 0]
    low, high = int(both["start"].min()), int((both["start"] + both["size"]).max())
    letters = np.zeros((2, high - low), np.uint8)
    for table, out in zip((new, old), letters, strict=True):
        if len(table := table[table["source"] >= 0]):
            blocks = alignment.spool.load(table)
            blocks = keep_rows(blocks, blocks.rows["leaf"] == home.leaf)
            copy_letters(blocks, [-low] * len(alignment.sources.leaves), out)
    ours, theirs = BASE_SETS[letters[:, letters.all(axis=0)]]
    if ((ours & theirs) == 0).sum() > _MOST_DIFFERING * len(ours):
        raise InputError(
            f"--clusters: {home.region.species} in {hub} is not the alignment's sequence at "
            f"{home.region.label}. Check the position in its FASTA header, and the assembly"
        )
