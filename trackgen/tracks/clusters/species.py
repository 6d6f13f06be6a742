"""Each species as an assembly, with its events, their arcs, its families and its conversions."""

import colorsys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from trackgen.alignment.assembly import Assembly
from trackgen.clusters.conversion import Conversion
from trackgen.clusters.history import Event
from trackgen.formats.bbi import BedRows, write_bigbed
from trackgen.formats.fasta import FastaEncoder, format_fai, format_sizes
from trackgen.formats.table import Strings
from trackgen.formats.twobit import TwoBitEncoder, TwoBitWriter
from trackgen.jit import Bytes
from trackgen.tracks import style
from trackgen.tracks.base import DataFile, Stanza
from trackgen.tracks.clusters import KIND
from trackgen.tracks.clusters.regions import Cluster, shown
from trackgen.tracks.outputs import autosql, bbi_contigs

Row = tuple[int, int, Sequence[object]]  # start, end, and the further fields

COLOURS = {"duplication": style.GAIN, "deletion": style.LOSS, "inversion": style.SUBSTITUTION}
_GROUP, _RGB = "Cluster history", {"itemRgb": "on"}
_GOLDEN = 0.618034  # a step around the colour wheel that keeps neighbours apart

_EVENTS = Stanza(
    "events",
    "bigBed 9 +",
    "Events",
    "Duplications, deletions and inversions in the best history",
    _GROUP,
    "Each event on the way from the cluster's progenitor to this species. Blue is the new copy "
    "that a duplication made, from its first base to its last, with anything inserted later; its "
    "strand is minus if it was inverted. Orange is the site of a deletion, and pink an inversion."
    "\n\nSupport is the weighted share of sampled histories that have the event.",
    "pack",
    -4,
    _RGB | {"searchIndex": "name"},
)
_ARCS = Stanza(
    "arcs",
    "bigInteract",
    "Arcs",
    "Duplications, from source to target",
    _GROUP,
    "An arc joins the source of a duplication to its target: blue if the copy is direct, pink if "
    "inverted. Where direction support is near 0.5, the two may be the other way round.",
    "full",
    -3,
    {"interactDirectional": "true", "interactUp": "true", "maxHeightPixels": "200:80:20"},
)
# IGV drops a bigInteract track, but draws the same file as arcs if it is called a bigBed.
_IGV_ARCS = replace(
    _ARCS,
    name="arcsIgv",
    type="bigBed 5 +",
    short_label="Arcs (IGV)",
    long_label="Duplications, from source to target, as IGV draws them",
    visibility="dense",
    settings={},
)
_FAMILIES = Stanza(
    "families",
    "bigBed 9 +",
    "Families",
    "Duplicated segments, coloured by family",
    _GROUP,
    "A family is the copies of a segment that no breakpoint divides. Those with several copies in "
    "some species are shown. A family has the same name and colour in every species.",
    "squish",
    -2,
    _RGB,
)
_CONVERSIONS = Stanza(
    "conversions",
    "bigBed 9 +",
    "Conversions",
    "Likely gene conversion between duplicated copies",
    _GROUP,
    "A zone in which two copies are far more alike than they are elsewhere. Gene conversion "
    "leaves such zones, and so does strong selection. Each is named after its duplication.",
    "pack",
    -1,
    _RGB,
)


def write_species(
    hub: Path, cluster: Cluster, species: int, conversions: list[Conversion]
) -> Iterator[DataFile]:
    assembly, sequences = cluster.assemblies[species], cluster.history.evidence.atoms.sequences
    letters = shown(sequences.letters[slice(*sequences.span(species))])
    yield from _write_assembly(hub, assembly, letters)
    events = [event for event in cluster.history.events if species in event.targets]
    arcs = [_arc(cluster, species, event) for event in events if species in event.sources]
    zones = [zone for zone in conversions if zone.target.species == species]
    for stanza, schema, rows in (
        (_EVENTS, "clusterEvents", [_event(cluster, species, event) for event in events]),
        (_ARCS, "interact", arcs),
        (_IGV_ARCS, "interact", arcs),
        (_FAMILIES, "clusterFamilies", list(_families(cluster, species))),
        (_CONVERSIONS, "clusterConversions", [r for zone in zones for r in _zones(cluster, zone)]),
    ):
        if rows:
            yield _write_track(hub, assembly, stanza, schema, rows)


def _write_assembly(hub: Path, assembly: Assembly, letters: Bytes) -> Iterator[DataFile]:
    folder, shape = assembly.folder, (assembly.contigs, assembly.sizes)
    (hub / folder).mkdir(exist_ok=True)
    for form, name, content in (
        ("sizes", "chrom.sizes", format_sizes(*shape)),
        ("fasta", f"{folder}.fa", FastaEncoder(*shape).add(letters)),
        ("fai", f"{folder}.fa.fai", format_fai(*shape)),
    ):
        (hub / folder / name).write_bytes(content.data)
        yield DataFile(f"{folder}/{name}", "fasta", form, folder, (assembly.name,))
    encoder, path = TwoBitEncoder(assembly.sizes), f"{folder}/{folder}.2bit"
    encoder.add(letters)
    with TwoBitWriter(hub / path, *shape) as writer:
        writer.add(encoder.finish())
        writer.finish()
    yield DataFile(path, "fasta", "2bit", folder, (assembly.name,))


def _write_track(
    hub: Path, assembly: Assembly, stanza: Stanza, schema: str, rows: list[Row]
) -> DataFile:
    starts, ends, fields = zip(*sorted(rows, key=lambda row: row[:2]), strict=True)
    columns = [Strings.of(" ".join(str(v).split()) for v in c) for c in zip(*fields, strict=True)]
    table = BedRows(np.zeros(len(rows), np.int64), np.array(starts), np.array(ends), columns)
    path, indexed = f"{assembly.folder}/{stanza.name}.bb", "searchIndex" in stanza.settings
    write_bigbed(hub / path, bbi_contigs(assembly), autosql(schema), table, indexed)
    return DataFile(path, KIND, "bigBed", assembly.folder, (assembly.name,), stanza)


def _bed9(
    span: tuple[int, int], name: str, score: float, strand: str, colour: str, *more: object
) -> Row:
    return *span, (name, round(1000 * score), strand, *span, colour, *more)


def share(value: float | None) -> str:
    return "." if value is None else f"{value:.3f}"


def _event(cluster: Cluster, species: int, event: Event) -> Row:
    source = event.sources.get(species)
    return _bed9(
        cluster.local(event.targets[species]),
        *(cluster.name(event), event.support, event.orientation, COLOURS[event.type]),
        *(event.type, cluster.branch(event), event.order, event.length),
        cluster.on_genome(source) if source else ".",
        *map(share, (event.identity, event.support, event.direction_support)),
    )


def _arc(cluster: Cluster, species: int, event: Event) -> Row:
    source, target = cluster.local(event.sources[species]), cluster.local(event.targets[species])
    contig, name = cluster.regions[species].contig, cluster.name(event)
    colour = style.GAIN if event.orientation == "+" else style.SUBSTITUTION
    return (
        min(source[0], target[0]),
        max(source[1], target[1]),
        (
            *(name, round(1000 * event.support), share(event.identity or 0), ".", colour),
            *(contig, *source, f"{name}_source", "+"),
            *(contig, *target, f"{name}_target", event.orientation),
        ),
    )


def _families(cluster: Cluster, species: int) -> Iterator[Row]:
    atoms, origin = cluster.history.evidence.atoms, cluster.origin(species)
    for start, end, signed, _ in atoms.copies[atoms.string(species)].tolist():
        counts = np.bincount(atoms.copies["species"][atoms.members[signed >> 1]])
        if counts.max() > 1 and start < end:
            rgb = colorsys.hsv_to_rgb((signed >> 1) * _GOLDEN % 1, 0.7, 0.85)
            colour = ",".join(str(round(255 * part)) for part in rgb)
            span, name = (start - origin, end - origin), f"F{(signed >> 1) + 1}"
            yield _bed9(span, name, 1, "+-"[signed & 1], colour, counts[species])


def _zones(cluster: Cluster, zone: Conversion) -> Iterator[Row]:
    for here, there in ((zone.target, zone.source), (zone.source, zone.target)):
        more = cluster.on_genome(there), share(zone.identity), share(zone.background)
        yield _bed9(cluster.local(here), cluster.name(zone.event), 1, ".", style.CONFIDENCE, *more)
