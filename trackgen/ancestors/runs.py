"""Compares a node with one of its descendants. For a parent and child, the gains and losses
are the indel events of that branch."""

import numpy as np

from trackgen.alignment.assembly import Assembly
from trackgen.alignment.neighbours import MAX_JUMP
from trackgen.alignment.states import BASE, GAP
from trackgen.ancestors.history import History
from trackgen.jit import Bools, Bytes, Ints, Ints32, Records, inner_kernel, kernel

# Kinds of run. They are bits, so that several can be asked for at once.
MATCH = 1  # ungapped, in both
GAIN = 2  # only in the lower node
LOSS = 4  # only in the upper node
UPPER_UNALIGNED = 8  # in the upper node; the lower has no data there
LOWER_UNALIGNED = 16  # in the lower node, as N or between its rows; the history is silent
INDELS = GAIN | LOSS
EVERY_KIND = 31

# Half-open linear intervals. One is empty on a side that lacks the sequence, and marks the
# place. It is negative if the place is not known, as it may be for a leaf's gain but never for a
# match. `reverse` says that upper and lower run in opposite directions. `phred` is the
# confidence in an event, and means nothing for other pairs of nodes.
RUN = np.dtype(
    [
        (f"{side}_{edge}", np.int64)
        for side in ("upper", "lower", "reference")
        for edge in ("start", "end")
    ]
    + [("kind", np.uint8), ("reverse", np.bool_), ("phred", np.uint8)],
    align=True,
)

_Side = tuple[Bytes, Ints, Bools]  # a node's state and `Places`, by segment


def compare(history: History, upper: int, lower: int, reference: int, kinds: int) -> Records:
    """Runs of some kinds, in column order. The first and last stay whatever their kind."""
    above, below, shown = (
        (history.state(n), *history.places(n)) for n in (upper, lower, reference)
    )
    seams = np.flatnonzero(_seams(history.edges, above, below, shown))
    return _compare(seams, history.edges, above, below, shown, history.event_phred(lower), kinds)


def lengths(runs: Records) -> Ints:
    sizes: Ints = np.maximum(
        runs["upper_end"] - runs["upper_start"], runs["lower_end"] - runs["lower_start"]
    )
    return sizes


def join(parts: list[Records], kinds: int) -> Records:
    """The runs of some kinds from successive results of `compare`, merged across the seams."""
    runs, count = np.empty(sum(map(len, parts)), RUN), 0
    for part in parts:
        backward = part.strides[0] < 0
        count = _append(runs, count, part[::-1] if backward else part, backward, kinds)
    return runs[: count - bool(count and not runs["kind"][count - 1] & kinds)]


def with_jumps(runs: Records, lower: Assembly) -> Records:
    """Add what a leaf's coordinates skip between neighbouring runs, as LOWER_UNALIGNED."""
    index = np.flatnonzero(runs["lower_end"] > runs["lower_start"])
    start, end = runs["lower_start"][index], runs["lower_end"][index]
    rank = np.argsort(np.argsort(start, kind="stable"))
    low, high = np.minimum(end[:-1], end[1:]), np.maximum(start[:-1], start[1:])
    jumps = np.flatnonzero((low < high) & (high - low <= MAX_JUMP) & (np.abs(np.diff(rank)) == 1))
    jumps = jumps[(lower.contig_of(low[jumps]) == lower.contig_of(high[jumps])) & (low[jumps] >= 0)]
    before, after = runs[index[jumps]], runs[index[jumps + 1]]
    added = before.copy()
    added["kind"], added["lower_start"], added["lower_end"] = (
        LOWER_UNALIGNED,
        low[jumps],
        high[jumps],
    )
    for side in ("upper", "reference"):
        rising = after[f"{side}_start"] >= before[f"{side}_end"]
        point = np.where(rising, before[f"{side}_end"], before[f"{side}_start"])
        added[f"{side}_start"] = added[f"{side}_end"] = point
    return np.insert(runs, index[jumps] + 1, added)


@kernel
def _append(runs: Records, count: int, part: Records, backward: bool, kinds: int) -> int:
    """The last run stays whatever its kind, as the next part may go on with it."""
    for i in range(len(part)):
        runs[count] = part[len(part) - 1 - i if backward else i]
        if count and not i and _absorb(runs, count - 1, count):
            continue
        if count and not runs[count - 1]["kind"] & kinds:
            runs[count - 1] = runs[count]
        else:
            count += 1
    return count


@kernel
def _seams(edges: Ints32, upper: _Side, lower: _Side, reference: _Side) -> Bools:
    """Marks the edges of segments, but for those inside a match: nine in ten, and slow to visit."""
    above, (below, below_at, _), shown = upper[0], lower, reference[0]
    odd, seams = np.empty(len(above), np.uint8), np.ones(len(edges), np.uint8)
    for i in range(len(odd)):
        odd[i] = (above[i] ^ below[i] | shown[i] & ~above[i]) & 1 | (below_at[i] < 0)
    inner, following = seams[1:-1], odd[1:]
    for i in range(len(inner)):
        inner[i] = odd[i] | following[i]
    _mark_jumps(edges, upper, inner)
    _mark_jumps(edges, lower, inner)
    _mark_jumps(edges, reference, inner)
    return seams.view(np.bool_)


@inner_kernel
def _mark_jumps(edges: Ints32, side: _Side, marks: Bytes) -> None:
    state, at, reverse = side
    for i in range(len(marks)):
        before = (edges[i + 1] - edges[i]) * (state[i] & 1)
        after = (edges[i + 2] - edges[i + 1]) * (state[i + 1] & 1)
        step = -after if reverse[i] else before
        marks[i] |= (at[i + 1] - at[i] != step) | (reverse[i] != reverse[i + 1])


@inner_kernel
def _span(edges: Ints32, side: _Side, first: int, last: int) -> tuple[int, int]:
    state, at, _ = side
    ends = (
        at[first] + (edges[first + 1] - edges[first]) * (state[first] & 1),
        at[last] + (edges[last + 1] - edges[last]) * (state[last] & 1),
    )
    return min(at[first], at[last]), max(ends)


@kernel
def _compare(
    seams: Ints, edges: Ints32, upper: _Side, lower: _Side, shown: _Side, phred: Bytes, kinds: int
) -> Records:
    (upper_state, _, upper_reverse), (lower_state, _, lower_reverse) = upper, lower
    runs, count = np.empty(len(seams), RUN), 0
    for i in range(len(seams) - 1):
        run, first, last = runs[count], seams[i], seams[i + 1] - 1
        run["upper_start"], run["upper_end"] = _span(edges, upper, first, last)
        run["lower_start"], run["lower_end"] = _span(edges, lower, first, last)
        above = run["upper_end"] > run["upper_start"]
        if above and run["lower_start"] < 0:
            run["lower_end"] = run["lower_start"]
        below = run["lower_end"] > run["lower_start"]
        if above & below:
            run["kind"] = MATCH
        elif above:
            run["kind"] = LOSS if lower_state[first] == GAP else UPPER_UNALIGNED
        elif below:
            known = lower_state[first] == BASE and upper_state[first] == GAP
            run["kind"] = GAIN if known else LOWER_UNALIGNED
        else:
            continue
        run["reference_start"], run["reference_end"] = _span(edges, shown, first, last)
        run["reverse"] = upper_reverse[first] != lower_reverse[first]
        run["phred"] = phred[first] * (above != below)
        if count and _absorb(runs, count - 1, count):
            continue
        if count > 1 and not runs[count - 1]["kind"] & kinds:
            runs[count - 1] = run
        else:
            count += 1
    return runs[:count]


@inner_kernel
def _absorb(runs: Records, into: int, other: int) -> bool:
    """Extend a run by another if that continues it, in either direction."""
    a, b = runs[into], runs[other]
    ahead = a["upper_end"] == b["upper_start"]
    if a["kind"] != b["kind"] or not (ahead or b["upper_end"] == a["upper_start"]):
        return False
    if a["lower_end"] > a["lower_start"]:
        rises, falls = a["lower_end"] == b["lower_start"], b["lower_end"] == a["lower_start"]
        if a["kind"] == MATCH:
            rises = falls = rises if ahead != a["reverse"] else falls
        if a["reverse"] != b["reverse"] or not (rises or falls):
            return False
        a["lower_start"] = min(a["lower_start"], b["lower_start"])
        a["lower_end"] = max(a["lower_end"], b["lower_end"])
    a["upper_start"] = min(a["upper_start"], b["upper_start"])
    a["upper_end"] = max(a["upper_end"], b["upper_end"])
    # A run that is scattered on the reference keeps only its first place there.
    if a["reference_end"] == b["reference_start"]:
        a["reference_end"] = b["reference_end"]
    elif a["reference_start"] == b["reference_end"]:
        a["reference_start"] = b["reference_start"]
    a["phred"] = min(a["phred"], b["phred"])
    return True
