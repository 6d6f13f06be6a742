"""The joins of each ancestor with their support, and rearrangements with their branches: on an
ancestor those of the branches that meet there, and on the reference those below any ancestor."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from trackgen.ancestors.order.events import KINDS
from trackgen.ancestors.reconstruction import Reconstruction
from trackgen.formats.bbi import BedRows, BigBedEncoder
from trackgen.formats.table import Strings, format_rows, group_edges
from trackgen.jit import Floats, Ints
from trackgen.tracks import style
from trackgen.tracks.base import Job, Stanza
from trackgen.tracks.outputs import Parts, autosql, bbi_contigs, bbi_output, job, on_contigs

_KIND = "rearrangements"
_KIND_NAMES, _ORIGINS = Strings.of(KINDS), Strings.of(["kept", "restored"])
_COST = 0.01


def jobs(reconstruction: Reconstruction) -> Iterator[Job]:
    for on, branches in reconstruction.branches_shown.items():
        assembly = reconstruction.assembly(on)
        output = partial(bbi_output, assembly, kind=_KIND, about=(assembly.name,))
        if on in reconstruction.supports:
            joins = output("joins.bb", stanza=_join_stanza(assembly.name), schema=autosql("joins"))
            yield job(on, partial(_encode_joins, reconstruction, on), {"rows": joins}, _COST)
        if np.isin(reconstruction.rearrangements["branch"], branches).any():
            stanza = _event_stanza(reconstruction, on, branches)
            events = output(f"{_KIND}.bb", stanza=stanza, schema=autosql(_KIND))
            encode = partial(_encode_events, reconstruction, on, branches)
            yield job(on, encode, {"rows": events}, _COST)


def _encode_joins(reconstruction: Reconstruction, on: int, start: int, end: int) -> Parts:
    layout, assembly = reconstruction.layouts[on], reconstruction.assembly(on)
    pieces = layout.pieces_in(start, end)
    left, right = pieces[:-1], pieces[1:]
    contig, position = assembly.local(layout.start[right])
    inner = np.flatnonzero((position > 0) & (position < assembly.sizes[contig]))
    if not len(inner):
        return
    backward, homes = layout.reverse[right], reconstruction.piece_contigs
    restored = (layout.reverse[left] != backward) | (right - left != 1 - 2 * backward)
    restored |= homes[left] != homes[right]
    # Joins meet at one place where the ancestor lacks the pieces between them.
    heads = group_edges(layout.start[right[inner]])[:-1]
    support = np.minimum.reduceat(reconstruction.supports[on][right[inner]], heads)
    origin = _ORIGINS[np.logical_or.reduceat(restored[inner], heads)]
    contig, position = contig[inner[heads]], position[inner[heads]]
    rows = BedRows(contig, position - 1, position + 1, [origin, *_score_and_text(support)])
    yield from _encode(reconstruction, on, rows)


def _encode_events(
    reconstruction: Reconstruction, on: int, branches: list[int], start: int, end: int
) -> Parts:
    sites, assembly = reconstruction.rearrangements, reconstruction.assembly(on)
    places = reconstruction.piece_ends(on)
    shown = np.flatnonzero(np.isin(sites["branch"], branches))
    event, sites = np.cumsum(sites["opens"])[shown], sites[shown]
    low, high = np.sort([places[sites["first"]], places[sites["last"]]], axis=0)
    # A stretch that later events have scattered is shown by its two ends.
    whole = (low >= 0) & (assembly.contig_of(low) == assembly.contig_of(high))
    items = np.array(
        [[low, np.where(whole, high, low), event], [np.where(whole, low, high), high, event]]
    )
    items, site = np.unique(np.hstack(list(items)), axis=1, return_index=True)
    inside = (items[0] >= start) & (items[0] < end)
    (low, high, event), sites = items[:, inside], sites[site[inside] % len(sites)]
    score, support = _score_and_text(sites["support"])
    names = _KIND_NAMES[sites["kind"]], Strings.of(reconstruction.folders)[sites["branch"]]
    rows = BedRows(
        *on_contigs(assembly, low, high), [format_rows("R{}", event), score, *names, support]
    )
    yield from _encode(reconstruction, on, rows)


def _encode(reconstruction: Reconstruction, on: int, rows: BedRows) -> Parts:
    encoder = BigBedEncoder(bbi_contigs(reconstruction.assembly(on)))
    yield "rows", encoder.add(rows)
    yield "rows", encoder.finish()


def _score_and_text(support: Floats) -> tuple[Ints, Strings]:
    score = np.rint(1000 * support).astype(np.int64)
    return score, format_rows("{}.{:03}", *np.divmod(score, 1000))


def _join_stanza(name: str) -> Stanza:
    return Stanza(
        "joins",
        "bigBed 5 +",
        "Joins",
        f"Support for the order of {name} at the breakpoints of any species",
        "Confidence",
        f"Wherever some genome's order changes, the chance that {name} had the two sides next "
        "to each other. A join is called kept if the reference has it too, and restored if not. "
        "Darker is surer.\n\nAt 0.5 the species are silent, or disagree about a short stretch, "
        "and the order follows the reference. Between joins, no species shows another order.",
        "dense",
        5,
        {"spectrum": "on", "mouseOver": "$name join, support $support"},
    )


def _event_stanza(reconstruction: Reconstruction, on: int, branches: list[int]) -> Stanza:
    where = style.branches_phrase(reconstruction, on)
    ordered = sorted(branches, key=partial(style.tree_order, reconstruction))
    return Stanza(
        _KIND,
        "bigBed 5 +",
        "Rearrangements",
        f"Rearrangements on the branches {where}",
        "Events",
        f"Changes of order on the branches {where}. A branch is named by the node below it. An "
        "inversion, transposition or duplication covers its stretch; other events are points, "
        "one at each breakpoint.\n\nAn event on one of the root's two branches may as well have "
        "happened, the other way round, on the other.",
        "pack",
        3.5,
        {
            "labelFields": "type,branch,name",
            "defaultLabelFields": "type,branch",
            "mouseOver": "$type on the branch to $branch, support $support",
            **style.choice_filter("type", KINDS),
            **style.choice_filter("branch", (reconstruction.folders[node] for node in ordered)),
        },
    )
