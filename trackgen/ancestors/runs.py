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


def compare(history: History, upper: int, lower: int, reference: int, kinds: int) -> Records:
    """Runs of some kinds, in column order. The first and last stay whatever their kind."""
    return _compare(
        history.edges,
        history.state(upper),
        *history.places(upper),
        history.state(lower),
        *history.places(lower),
        history.state(reference),
        history.places(reference).start,
        history.event_phred(lower),
        kinds,
    )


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
def _compare(
    edges: Ints32,
    upper: Bytes,
    upper_at: Ints,
    upper_reverse: Bools,
    lower: Bytes,
    lower_at: Ints,
    lower_reverse: Bools,
    reference: Bytes,
    reference_at: Ints,
    phred: Bytes,
    kinds: int,
) -> Records:
    runs = np.empty(len(upper) + 1, RUN)
    count = 0
    for segment in range(len(upper)):
        above, below = upper[segment] & 1, lower[segment] & 1
        if above and lower_at[segment] < 0:
            below = 0
        if not above | below:
            continue
        size = edges[segment + 1] - edges[segment]
        run = runs[count]
        if above & below:
            run["kind"] = MATCH
        elif above:
            run["kind"] = LOSS if lower[segment] == GAP else UPPER_UNALIGNED
        else:
            known = lower[segment] == BASE and upper[segment] == GAP
            run["kind"] = GAIN if known else LOWER_UNALIGNED
        run["upper_start"], run["upper_end"] = upper_at[segment], upper_at[segment] + size * above
        run["lower_start"], run["lower_end"] = lower_at[segment], lower_at[segment] + size * below
        run["reference_start"] = reference_at[segment]
        run["reference_end"] = reference_at[segment] + size * (reference[segment] & 1)
        run["reverse"] = upper_reverse[segment] != lower_reverse[segment]
        run["phred"] = phred[segment]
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
