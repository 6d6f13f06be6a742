"""The age of each reference base: the branch of its lineage on which it was inserted."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from trackgen.alignment.states import GAP
from trackgen.ancestors.history import History
from trackgen.ancestors.reconstruction import Reconstruction
from trackgen.formats.bbi import BedRows, BigBedEncoder
from trackgen.formats.table import Strings
from trackgen.jit import Ints
from trackgen.phylo.tree import Tree
from trackgen.tracks import style
from trackgen.tracks.base import Job, Stanza
from trackgen.tracks.outputs import Parts, autosql, bbi_contigs, bbi_output, job, on_contigs

# Young to old. Lightness falls steadily, so the order survives any kind of colour vision.
_RAMP = np.array([[205, 145, 0], [30, 125, 105], [30, 40, 110]])
_ORIGINS = Strings.of(["unknown", "inserted"])


def jobs(reconstruction: Reconstruction) -> Iterator[Job]:
    reference = reconstruction.reference
    lineage = [reference, *reconstruction.tree.lineage(reference)]
    assembly, stanza = reconstruction.assembly(reference), _stanza(reconstruction, lineage)
    output = bbi_output(assembly, "age.bb", "age", (assembly.name,), stanza, autosql("age"))
    yield job(reference, partial(_encode, reconstruction, lineage), {"ages": output})


def _encode(reconstruction: Reconstruction, lineage: list[int], start: int, end: int) -> Parts:
    assembly = reconstruction.assembly(lineage[0])
    encoder = BigBedEncoder(bbi_contigs(assembly))
    names = Strings.of(reconstruction.folders[node] for node in lineage)
    ages, stops = np.linspace(0, 1000, len(lineage)).astype(int), np.linspace(0, 1000, len(_RAMP))
    ramp = np.transpose([np.interp(ages, stops, channel) for channel in _RAMP.T]).astype(int)
    colours = Strings.of(",".join(map(str, colour)) for colour in ramp)

    def rows(table: Ints) -> BedRows:
        # Of a base that only the reference is known to have, nothing can be said.
        low, high, label = table.compress(table[2] > 0, axis=1)
        contig, low, high = on_contigs(assembly, low, high)
        depth, inserted = np.divmod(label, 2)
        bed9 = [names[depth], ages[depth], ".", low, high, colours[depth]]
        return BedRows(contig, low, high, [*bed9, names[depth], _ORIGINS[inserted]])

    last = np.empty((3, 0), np.int64)  # it may go on in the next shard
    for history in reconstruction.histories(lineage[0], start, end):
        table = _merged(np.hstack([last, _trace(history, reconstruction.tree, lineage)]))
        last = table[:, -1:]
        yield "ages", encoder.add(rows(table[:, :-1]))
    yield "ages", encoder.add(rows(last))
    yield "ages", encoder.finish()


def _trace(history: History, tree: Tree, lineage: list[int]) -> Ints:
    """Rows of start, end and label: twice the steps up the lineage, plus 1 if inserted there."""
    start = history.places(lineage[0]).start
    present = (history.state(lineage[0]) & 1).view(np.bool_) & (start >= 0)
    label, traced = np.zeros(len(start), np.uint16), present.copy()
    for below, node in pairwise(lineage):
        state = history.state(node)
        if not tree.undirected[below]:
            label += traced & (state == GAP)
        traced &= (state & 1).view(np.bool_)
        label += traced * np.uint16(2)
    return np.stack([start, start + np.diff(history.edges), label]).compress(present, axis=1)


def _merged(table: Ints) -> Ints:
    start, end, label = table
    opens = np.ones(len(start) + 1, np.bool_)
    opens[1:-1] = (start[1:] != end[:-1]) | (label[1:] != label[:-1])
    edges = np.flatnonzero(opens)
    return np.stack([start[edges[:-1]], end[edges[1:] - 1], label[edges[:-1]]])


def _stanza(reconstruction: Reconstruction, lineage: list[int]) -> Stanza:
    name = reconstruction.tree.names[lineage[0]]
    return Stanza(
        "age",
        "bigBed 9 +",
        "Age of bases",
        f"The branch on which each base of {name} was inserted",
        "Events",
        f"Each base of {name} is traced up the tree to the oldest node that has it, from yellow "
        "for the youngest through green to dark blue for the root. It was inserted on the branch "
        "above that node.\n\nIts origin is unknown, and it may be older, where the node is the "
        "root or next to it, or where the alignment says nothing of the next ancestor.",
        "dense",
        3,
        {
            "itemRgb": "on",
            "mouseOver": "Traced to $branch; origin: $origin",
            **style.choice_filter("branch", (reconstruction.folders[node] for node in lineage)),
        },
    )
