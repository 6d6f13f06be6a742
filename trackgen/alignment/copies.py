"""Several rows of one species in a block: parts of one sequence, or paralogs to choose among."""

import numpy as np

from trackgen.dna import BASE_SETS
from trackgen.formats.maf import ALIGNED, NO_DATA, UNPLACED, Blocks
from trackgen.jit import Bools, Bytes, Ints, Records, kernel

DROPPED = NO_DATA + 1  # the kind of a row that lost to another copy

_DOT = ord(".")


def copy_counts(blocks: Blocks) -> Ints:
    """For each row with text, how many its species has in that block; 0 for other rows."""
    return _copy_counts(blocks.first_row, blocks.rows)


def surplus_rows(blocks: Blocks) -> int:
    """How many must go to leave each species one."""
    counts = copy_counts(blocks)
    return round(float((1 - 1 / counts[counts > 1]).sum()))


def complement_cuts(blocks: Blocks) -> tuple[Ints, Ints, int]:
    """Blocks and columns to cut at, so that rows which never share a column come apart.

    Also gives how many rows are thereby merged into others.
    """
    copies = np.flatnonzero(copy_counts(blocks) > 1)
    owner = blocks.row_blocks[copies]
    group = owner << 16 | blocks.rows["leaf"][copies]
    order = np.argsort(group, kind="stable")
    firsts = np.append(np.flatnonzero(np.diff(group[order], prepend=-1)), len(order))
    starts = np.cumsum(blocks.widths) - blocks.widths
    marks = np.zeros(blocks.widths.sum(), np.bool_)
    texts = blocks.rows["text"][copies[order]]
    merged = _mark_handovers(blocks.text, texts, firsts, owner[order], starts, blocks.widths, marks)
    columns = np.flatnonzero(marks)
    which = np.searchsorted(starts, columns, "right") - 1
    return which, columns - starts[which], merged


@kernel
def _copy_counts(first_row: Ints, rows: Records) -> Ints:
    counts, seen = np.zeros(len(rows), np.int64), np.zeros(1 << 15, np.int32)
    for block in range(len(first_row) - 1):
        for row in range(first_row[block], first_row[block + 1]):
            seen[rows[row]["leaf"]] += rows[row]["kind"] <= UNPLACED
        for row in range(first_row[block], first_row[block + 1]):
            counts[row] = seen[rows[row]["leaf"]] * (rows[row]["kind"] <= UNPLACED)
        for row in range(first_row[block], first_row[block + 1]):
            seen[rows[row]["leaf"]] = 0
    return counts


@kernel
def _mark_handovers(
    text: Bytes, texts: Ints, firsts: Ints, owner: Ints, starts: Ints, widths: Ints, marks: Bools
) -> int:
    merged = 0
    for group in range(len(firsts) - 1):
        block = owner[firsts[group]]
        # The first sweep looks for a shared column, and the second marks if there was none.
        shared = False
        for sweep in range(2):
            last, column = -1, 0
            while column < widths[block] and not shared:
                holders = 0
                for row in range(firsts[group], firsts[group + 1]):
                    if text[texts[row] + column] > _DOT:
                        holders += 1
                        if sweep and last >= 0 and row != last:
                            marks[starts[block] + column] = True
                        last = row
                shared = holders > 1
                column += 1
        merged += 0 if shared else firsts[group + 1] - firsts[group] - 1
    return merged


def new_neighbours(leaves: int) -> Ints:
    """For `choose_copies`: each leaf's source, direction and position after its last sure row."""
    return np.full((leaves, 3), -1, np.int64)


def choose_copies(
    blocks: Blocks, flip: Bools, last: Ints, backward: bool, reach: int, settle: bool
) -> int:
    """Sweep blocks in working order, keeping the copy that continues its species' last row.

    A copy continues it if at most `reach` bases lie between. Failing that, `settle` keeps the
    copy most like the other species. Losers become DROPPED. Returns how many rows stay in doubt.
    """
    return _choose(
        blocks.text,
        blocks.first_row,
        blocks.rows,
        blocks.widths,
        copy_counts(blocks),
        flip,
        last,
        backward,
        reach,
        settle,
        BASE_SETS,
    )


@kernel
def _choose(
    text: Bytes,
    first_row: Ints,
    rows: Records,
    widths: Ints,
    copies: Ints,
    flip: Bools,
    last: Ints,
    backward: bool,
    reach: int,
    settle: bool,
    base_sets: Bytes,
) -> int:
    doubtful = 0
    best, best_score = np.empty(len(last), np.int64), np.empty(len(last), np.int64)
    votes = np.empty((widths.max(), 16), np.int32)
    for step in range(len(widths)):
        block = len(widths) - 1 - step if backward else step
        members, voted = range(first_row[block], first_row[block + 1]), False
        for index in members:
            best[rows[index]["leaf"]], best_score[rows[index]["leaf"]] = -1, -1
        for index in members:
            row, score = rows[index], 0 if copies[index] == 1 else -1
            leaf, falling = row["leaf"], (row["reverse"] != flip[block]) != backward
            if copies[index] > 1:
                start, end = int(row["start"]), int(row["start"]) + int(row["size"])
                jump = last[leaf, 2] - end if falling else start - last[leaf, 2]
                beside = last[leaf, 0] == row["source"] and last[leaf, 1] == falling
                if beside and row["kind"] == ALIGNED and 0 <= jump <= reach:
                    score = (1 << 62) - jump
                elif settle:
                    if not voted:
                        votes[: widths[block]] = 0
                        for other in members:
                            for column in range(widths[block] if copies[other] == 1 else 0):
                                votes[column, base_sets[text[rows[other]["text"] + column]]] += 1
                        voted = True
                    score = 0
                    for column in range(widths[block]):
                        bases = base_sets[text[row["text"] + column]]
                        score += votes[column, bases] if bases else 0
                    score = score << 32 | (2**32 - 1 - start)
            if score > best_score[leaf]:
                best[leaf], best_score[leaf] = index, score
        for index in members:
            row = rows[index]
            leaf, falling = row["leaf"], (row["reverse"] != flip[block]) != backward
            if best[leaf] == index:
                last[leaf, 0], last[leaf, 1] = row["source"], falling
                last[leaf, 2] = int(row["start"]) + (0 if falling else int(row["size"]))
            elif copies[index] and best[leaf] >= 0:
                row["kind"] = DROPPED
            elif copies[index]:
                doubtful += 1
    return doubtful
