"""Indels and substitutions on the branches below an ancestor, as one sorted table."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from trackgen.errors import InputError
from trackgen.formats.bbi.reader import Rows
from trackgen.formats.fields import distinct, numbers, split
from trackgen.formats.table import Strings
from trackgen.hub.reader.selection import Selection
from trackgen.hub.reader.source import Source
from trackgen.jit import Ints

Kinds = Literal["all", "indels", "substitutions"]
TYPES = ("substitution", "insertion", "deletion", "unknown")
ABSENT = ord(".")


class Events(NamedTuple):
    start: Ints  # linear
    end: Ints
    type: Ints  # in TYPES
    branch: Ints  # in Source.branches
    length: Ints
    confidence: Ints
    old: Ints  # of a substitution, a character like the next two; else ABSENT
    new: Ints
    cpg: Ints


def read_events(
    source: Source, selection: Selection, kinds: Kinds, min_confidence: int
) -> Iterator[Events]:
    """Each event that overlaps the selection, once."""
    readers = {"indels": indels, "substitutions": _substitutions}
    if kinds not in ("all", *readers):
        raise InputError(f"events are all, indels or substitutions, not {kinds}")
    wanted = [kind for kind in readers if kinds in ("all", kind)]
    source.require(*wanted)
    regions = selection.spans.merged()
    sweeps = [selection.on.sweep(f"{kind}.bb", regions, source.window) for kind in wanted]
    for batch in zip(*sweeps, strict=True):
        parts = zip(wanted, batch, strict=True)
        table = np.hstack([readers[kind](rows, source.branches) for kind, rows in parts])
        events = Events(*table)
        kept = np.flatnonzero(events.confidence >= min_confidence)
        yield Events(*table.take(kept[np.argsort(events.start[kept], kind="stable")], axis=1))


def indels(rows: Rows, branches: Sequence[str]) -> Events:
    """The rows of an indels.bb that are on some branches."""
    kind, names, length, confidence = split(rows.rest, "\t", 11)[6:10]
    branch = _places(names, branches)
    own = np.flatnonzero(branch >= 0)
    absent = np.full(len(own), ABSENT)
    return Events(
        rows.start[own],
        rows.end[own],
        _places(kind[own], TYPES),
        branch[own],
        numbers(length[own]),
        numbers(confidence[own]),
        *[absent] * 3,
    )


def _substitutions(rows: Rows, branches: Sequence[str]) -> Events:
    _, old, new, confidence, cpg, names = split(rows.rest, "\t", 6)
    branch = _places(names, branches)
    own = np.flatnonzero(branch >= 0)
    return Events(
        rows.start[own],
        rows.end[own],
        np.full(len(own), TYPES.index("substitution")),
        branch[own],
        np.ones(len(own), np.int64),
        numbers(confidence[own]),
        *(field.data[field.start[own]].astype(np.int64) for field in (old, new, cpg)),
    )


def _places(column: Strings, known: Sequence[str]) -> Ints:
    """Of each row's text among `known`, or -1."""
    texts, which = distinct(column)
    return np.array([known.index(text) if text in known else -1 for text in texts], np.int64)[which]
