"""Insertions and deletions with their branches: on an ancestor those of the branches that meet
there, and on the reference those of every branch below a chosen ancestor."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from trackgen.ancestors import runs
from trackgen.ancestors.confidence import MAX_PHRED
from trackgen.ancestors.reconstruction import Reconstruction
from trackgen.formats.bbi import BedRows, BigBedEncoder
from trackgen.formats.table import Strings, expand, format_rows, group_edges
from trackgen.jit import Bools, Ints, Records
from trackgen.tracks import style
from trackgen.tracks.base import Job, Stanza
from trackgen.tracks.outputs import Parts, autosql, bbi_contigs, bbi_output, job, on_contigs

_TYPES = {"deletion": style.LOSS, "insertion": style.GAIN, "unknown": style.UNKNOWN}
_TYPE_NAMES, _COLOURS = Strings.of(_TYPES), Strings.of(_TYPES.values())
_BASES_IN = Strings.of(["parent", "child"])
_LONGEST = 2**31 - 1

# The rows of a table of events.
_START, _END, _BRANCH, _GAINED, _LENGTH, _PHRED = range(6)


def jobs(reconstruction: Reconstruction) -> Iterator[Job]:
    for on, branches in reconstruction.branches_shown.items():
        assembly, stanza = reconstruction.assembly(on), _stanza(reconstruction, on, branches)
        about = (assembly.name,)
        output = bbi_output(assembly, "indels.bb", "indels", about, stanza, autosql("indels"))
        encode = partial(_encode, reconstruction, on, branches)
        yield job(on, encode, {"events": output}, cost=len(branches) / 2)


def _encode(
    reconstruction: Reconstruction, on: int, branches: list[int], start: int, end: int
) -> Parts:
    assembly, names = reconstruction.assembly(on), Strings.of(reconstruction.folders)
    encoder = BigBedEncoder(bbi_contigs(assembly), indexed=True)
    # Names of one width sort as the rows do, so that indexing them takes no memory.
    digits = len(str(len(assembly.sizes))), len(str(assembly.sizes.max())) + 1
    name_format = "E{{:0{}}}_{{:0{}}}".format(*digits)
    counts = np.zeros(len(assembly.sizes), np.int64)
    for events in _in_order(reconstruction, on, branches, start, end):
        contig, low, high = on_contigs(assembly, events[_START], events[_END])
        edges = group_edges(contig)
        number = counts[contig] + expand(np.diff(edges))[1] + 1
        counts[contig[edges[:-1]]] += np.diff(edges)
        kind = np.where(reconstruction.tree.undirected[events[_BRANCH]], 2, events[_GAINED])
        fields = [
            format_rows(name_format, contig + 1, number),
            events[_PHRED] * 1000 // MAX_PHRED,
            ".",
            low,
            high,
            _COLOURS[kind],
            _TYPE_NAMES[kind],
            names[events[_BRANCH]],
            events[_LENGTH],
            events[_PHRED],
            _BASES_IN[events[_GAINED]],
        ]
        yield "events", encoder.add(BedRows(contig, low, high, fields))
    yield "events", encoder.finish()


def _in_order(
    reconstruction: Reconstruction, on: int, branches: list[int], start: int, end: int
) -> Iterator[Ints]:
    """Tables of whole events, by start and branch. Only those near a shard's edge are held."""
    parent, reference = reconstruction.tree.parent, reconstruction.reference
    sides = {
        branch: "reference" if on == reference else "lower" if on == branch else "upper"
        for branch in branches
    }
    last = dict.fromkeys(branches, np.empty(0, runs.RUN))  # it may go on in the next shard
    held = np.empty((6, 0), np.int64)
    for history in reconstruction.histories(on, start, end):
        tables, unfinished = [held], []
        for branch, side in sides.items():
            part = runs.compare(history, int(parent[branch]), branch, reference, runs.INDELS)
            part = part[::-1] if history.is_reversed(on) else part
            joined = runs.join([last[branch], part], runs.EVERY_KIND)
            last[branch], table = joined[-1:].copy(), _table(joined, side, branch)
            goes_on = len(joined) and _is_event(joined[-1:], side)[0]
            tables.append(table[:, :-1] if goes_on else table)
            unfinished += [table[_START, -1]] if goes_on else []
        events = _sorted(tables)
        if events.size:
            ready = np.searchsorted(events[_START], min([events[_START, -1], *unfinished]))
            held = events[:, ready:]
            yield events[:, :ready]
    yield _sorted([held, *(_table(last[branch], side, branch) for branch, side in sides.items())])


def _is_event(found: Records, side: str) -> Bools:
    placed: Bools = (found["kind"] & runs.INDELS > 0) & (found[f"{side}_start"] >= 0)
    return placed


def _table(found: Records, side: str, branch: int) -> Ints:
    table = np.empty((6, len(found)), np.int64)
    table[_START], table[_END] = found[f"{side}_start"], found[f"{side}_end"]
    table[_BRANCH], table[_GAINED] = branch, found["kind"] == runs.GAIN
    table[_LENGTH], table[_PHRED] = runs.lengths(found), found["phred"]
    return table.compress(_is_event(found, side), axis=1)


def _sorted(tables: list[Ints]) -> Ints:
    events = np.concatenate(tables, axis=1)
    return events.take(np.argsort(events[_START] << 20 | events[_BRANCH], kind="stable"), axis=1)


def _stanza(reconstruction: Reconstruction, on: int, branches: list[int]) -> Stanza:
    name = reconstruction.tree.names[on]
    where = style.branches_phrase(reconstruction, on)
    ordered = sorted(branches, key=partial(style.tree_order, reconstruction))
    return Stanza(
        "indels",
        "bigBed 9 +",
        "Indels",
        f"Insertions and deletions on the branches {where}",
        "Events",
        f"Insertions (blue) and deletions (orange) on the branches {where}. A branch is named "
        "by the node below it. On the two branches of the root an insertion on one cannot be "
        "told from a deletion on the other, so their type is unknown (grey).\n\n"
        f"An event covers those of its bases that {name} has. If it has none, the event is a "
        f"point between two bases.\n\n{style.PHRED_NOTE}",
        "pack",
        1,
        {
            "itemRgb": "on",
            "searchIndex": "name",
            "labelFields": "length,type,branch,name",
            "defaultLabelFields": "length",
            "mouseOver": "$type of $length bp on the branch to $branch, confidence $confidence",
            **style.choice_filter("type", _TYPES),
            **style.choice_filter("branch", (reconstruction.folders[node] for node in ordered)),
            **style.range_filter("length", _LONGEST),
            **style.range_filter("confidence", MAX_PHRED),
        },
    )
