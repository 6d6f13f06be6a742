"""Cuts the working order at conserved columns, and refines the window between two cuts."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from trackgen.alignment.blocks import cut, ranges, take_rows
from trackgen.alignment.neighbours import MAX_JUMP
from trackgen.alignment.spool import Spool
from trackgen.ancestors.refine.model import Guide
from trackgen.ancestors.refine.profile import Profile, leaf_profile
from trackgen.ancestors.refine.sequences import (
    NO_PLACE,
    Bases,
    Fetch,
    read_bases,
    recover,
    straighten,
    write_blocks,
)
from trackgen.ancestors.refine.tour import realign, score_columns
from trackgen.dna import ANY_BASE, BASE_SETS
from trackgen.formats.maf import NO_DATA, ROW, Blocks
from trackgen.formats.table import edges_of, group_edges
from trackgen.jit import Bools, Ints, Records

_ANCHOR = 24  # columns around a cut that should be conserved
# The likeliest alignment beats even the true one, by up to about a nat for each indel, and its
# ancestors are worse. So a window must gain more than that: this many nats, and more for each
# indel. Less is asked where the aligner has shown itself fallible by leaving sequence out.
_MARGIN, _PER_EVENT, _PER_EVENT_IF_INCOMPLETE = 3.0, 2.0, 1.0


def window_step(leaves: int) -> int:
    """Columns from cut to cut, on average. Cuts cost accuracy, and many species cost memory."""
    return min(max((1 << 21) // leaves, 1 << 13), 1 << 15)


@dataclass(frozen=True, eq=False)
class Task:
    """The windows between two cuts, each within half a step after `start` or `start + step`."""

    spool: Spool
    leaves: Ints  # the spool's number for each leaf of the guide
    guide: Guide
    start: int
    step: int
    width: int  # of the whole order
    first_block: int
    blocks: Records
    columns: Ints  # the first of each block, and last their end
    scaffolds: Ints  # by block
    wanted: Records  # WANTED, beside these blocks
    fetch: Fetch


@dataclass(frozen=True, eq=False)
class Refined:
    """One window, as compact blocks."""

    blocks: Blocks
    flip: Bools
    scaffold: int
    counts: Counter[str]


def refine_windows(task: Task) -> list[Refined]:
    blocks, edges = task.spool.load(task.blocks), task.columns - task.columns[0]
    species = read_bases(blocks, task.blocks["flip"].copy(), task.leaves)
    first, last = (_find_cut(task, species, at) for at in (task.start, task.start + task.step))
    cuts = np.clip(edges[group_edges(task.scaffolds)], first, last)
    return [
        _refine(task, blocks, edges, [_between(each, start, end) for each in species], start, end)
        for start, end in pairwise(np.unique(cuts).tolist())
    ]


def _between(bases: Bases, start: int, end: int) -> Bases:
    return bases.take(slice(*np.searchsorted(bases.columns, [start, end])))


def _find_cut(task: Task, species: list[Bases], after: int) -> int:
    """Amid the most bases that agree. Like all columns below, it counts from the task's first."""
    reach = task.step // 2
    if not after or after + reach > task.width:
        return task.width - int(task.columns[0]) if after else 0
    start = after - int(task.columns[0])
    near = [_between(each, start, start + reach) for each in species]
    cells = np.concatenate([(each.columns - start) * 16 + BASE_SETS[each.letters] for each in near])
    agreeing = np.bincount(cells, minlength=16 * reach).reshape(-1, 16)[:, [1, 2, 4, 8]].max(axis=1)
    return start + int(np.convolve(agreeing, np.ones(_ANCHOR), "valid").argmax()) + _ANCHOR // 2


def _refine(
    task: Task, blocks: Blocks, edges: Ints, species: list[Bases], start: int, end: int
) -> Refined:
    which = np.arange(np.searchsorted(edges, start, "right") - 1, np.searchsorted(edges, end))
    scaffold = int(task.scaffolds[which[0]])
    # Rows without coordinates cannot be written back, so their window stays as it is.
    if not any((each.places == NO_PLACE).any() for each in species):
        for index, (leaf, bases) in enumerate(zip(task.leaves, species, strict=True)):
            owners = task.first_block + np.searchsorted(edges, bases.columns, "right") - 1
            wanted = task.wanted[task.wanted["leaf"] == leaf]
            species[index] = recover(bases, wanted, owners, task.fetch)
        if found := _improve(task.guide, species, start, end):
            better, origins = found
            new, firsts = write_blocks(better, task.leaves)
            new = _with_absences(new, blocks, np.searchsorted(edges, origins[firsts], "right") - 1)
            counts = Counter(realigned_columns=end - start)
            counts["recovered_bases"] = sum(len(each.letters) for each in better) - sum(
                int((each.columns >= 0).sum()) for each in species
            )
            return Refined(new, np.zeros(len(new), np.bool_), scaffold, counts)
    flip, widths = task.blocks["flip"][which], blocks.widths[which]
    low, high = (np.clip(at - edges[which], 0, widths) for at in (start, end))
    low, high = np.where(flip, widths - high, low), np.where(flip, widths - low, high)
    return Refined(cut(blocks, which, low, high), flip, scaffold, Counter())


def _improve(
    guide: Guide, species: list[Bases], start: int, end: int
) -> tuple[list[Bases], Ints] | None:
    """The bases in new columns, and the old column that each is near; None if no better."""
    if sum(len(each.letters) > 0 for each in species) < 2:
        return None
    old, _ = score_columns(guide, _profiles(guide, species, start, end), _as_given(species, start))
    species = [straighten(each) for each in species]
    leaves = _profiles(guide, species, start, end)
    columns = realign(guide, leaves)
    new, events = score_columns(guide, leaves, columns)
    per_event = _PER_EVENT_IF_INCOMPLETE if any(map(_incomplete, species)) else _PER_EVENT
    if new - old < _MARGIN + per_event * events:
        return None

    depth = np.bincount(np.concatenate(columns))
    kept = [
        _attached((depth[mine] > 1) | (each.columns >= 0), leaf.breaks)
        for each, mine, leaf in zip(species, columns, leaves, strict=True)
    ]
    used, origins = np.zeros(len(depth), np.bool_), np.full(len(depth), start)
    for each, mine, keep in zip(species, columns, kept, strict=True):
        used[mine[keep]], origins[mine] = True, np.maximum(origins[mine], each.columns)
    number = np.cumsum(used) - 1
    better = [
        each._replace(columns=number[mine]).take(keep)
        for each, mine, keep in zip(species, columns, kept, strict=True)
    ]
    return better, np.maximum.accumulate(origins)[used]


def _incomplete(bases: Bases) -> bool:
    """Whether the alignment left out some of these bases, or some between them."""
    steps = np.diff(bases.places)
    return bool((bases.columns < 0).any() or ((steps > 1) & (steps <= MAX_JUMP)).any())


def _profiles(guide: Guide, species: list[Bases], start: int, end: int) -> list[Profile]:
    return [leaf_profile(b.letters, b.columns, _breaks(b, start, end), guide) for b in species]


def _breaks(bases: Bases, start: int, end: int) -> Bools:
    """Where unknown sequence may lie: at jumps, beside N, and short of the window's edges."""
    marks = np.ones(len(bases.letters) + 1, np.bool_)
    if len(bases.letters):
        unknown = BASE_SETS[bases.letters] == ANY_BASE
        marks[1:-1] = (np.diff(bases.places) != 1) | unknown[1:] | unknown[:-1]
        marks[[0, -1]] = bases.columns[[0, -1]] != (start, end - 1)
    return marks


def _as_given(species: list[Bases], start: int) -> list[Ints]:
    """The old columns, with one of its own for each recovered base."""
    after = [np.maximum.accumulate(np.maximum(each.columns, start - 1)) for each in species]
    old = np.concatenate([each.columns for each in species])
    slot, recovered = np.concatenate(after) - start + 1, old < 0
    order = np.argsort(slot[recovered], kind="stable")
    rank = np.empty(len(order), np.int64)
    rank[order] = np.arange(1, len(order) + 1)
    columns = slot + edges_of(np.bincount(slot[recovered], minlength=slot.max() + 1))[slot]
    columns[recovered] = slot[recovered] + rank
    return np.split(columns, np.cumsum([len(each) for each in after])[:-1])


def _attached(sure: Bools, breaks: Bools) -> Bools:
    """The bases that have a sure one on each side, short of any break.

    Any other recovered base is unmatched beside unknown sequence, and shows no insertion.
    """
    seen, piece = edges_of(sure), edges_of(breaks[1:-1])[: len(sure)]
    limits = seen[group_edges(piece)]
    attached: Bools = (seen[1:] > limits[piece]) & (seen[:-1] < limits[piece + 1])
    return attached


def _with_absences(new: Blocks, old: Blocks, homes: Ints) -> Blocks:
    """Carry over the `e` lines that say a species has no data, from a home for each new block."""
    absent = np.flatnonzero(old.rows["kind"] == NO_DATA)
    first = np.searchsorted(absent, old.first_row)
    counts = np.diff(first)[homes]
    rows = np.concatenate([new.rows, old.rows[absent[ranges(first[homes], counts)]]], dtype=ROW)
    owner = np.concatenate([new.row_blocks, np.repeat(np.arange(len(new)), counts)])
    order = np.argsort(owner, kind="stable")
    together = Blocks(new.widths, new.first_row, rows, new.text)
    return take_rows(together, order, np.diff(new.first_row) + counts, new.widths)
