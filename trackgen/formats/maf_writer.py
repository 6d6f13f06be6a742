"""MAF text from arrays, many blocks at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from trackgen.formats.table import STRANDS, Strings, format_rows
from trackgen.jit import Bools, Bytes, Ints

HEADER = b"##maf version=1\n"
NOTHING = -1

_LINES_AT_ONCE = 1 << 15
_OPENINGS = Strings.of(["s", "e", "\na\ns"])
_STATUS = Strings.of("CIN")
_ENDS = np.array([[0], [1]])  # added to an index, gives the two ends of its range


@dataclass(frozen=True)
class Blocks:
    """Consecutive blocks in which each row keeps to one strand of one sequence.

    Tables are by [block, row], and coordinates count along the row's strand. `before` is where
    the row's last aligned base in an earlier block ends, and `after` where its next one starts.
    Either is NOTHING if there is none.
    """

    sources: Sequence[str]  # by row, as "species.contig"
    source_sizes: Ints
    minus: Bools
    text: Bytes  # by [row, column]
    bounds: Ints  # block b has columns bounds[b] to bounds[b + 1]
    starts: Ints
    sizes: Ints
    before: Ints
    after: Ints


def format_blocks(blocks: Blocks, context: bool) -> Iterator[bytes]:
    """Each block follows a blank line. With `context`, there are `i` and `e` lines as in multiz."""
    sources = Strings.of(blocks.sources)
    letters = np.append(_STATUS.data, blocks.text)
    step = max(_LINES_AT_ONCE // len(sources), 1)
    for first in range(0, len(blocks.starts), step):
        some = slice(first, first + step)
        filled = blocks.sizes[some] > 0
        bridged = ~filled & (np.minimum(blocks.before[some], blocks.after[some]) != NOTHING)
        block, empty, row = np.nonzero(np.stack([filled, bridged & context], axis=1))
        block += first
        opens = np.diff(block, prepend=-1) > 0
        start, size = blocks.starts[block, row], blocks.sizes[block, row]
        before, after = blocks.before[block, row], blocks.after[block, row]

        text = len(_STATUS) + row * blocks.text.shape[1] + blocks.bounds[block + _ENDS]
        status = (after > before) + _ENDS
        lines = format_rows(
            "{} {} {} {} {} {} {}\n{}",
            _OPENINGS[empty + 2 * opens],
            sources[row],
            np.where(empty, before, start),
            np.where(empty, after - before, size),
            STRANDS[blocks.minus[row]],
            blocks.source_sizes[row],
            Strings(letters, *np.where(empty, status, text)),
            _notes(sources[row], start, size, before, after, ~opens & (size > 0))
            if context
            else "",
        )
        yield lines.data.tobytes()


def _notes(
    sources: Strings, start: Ints, size: Ints, before: Ints, after: Ints, wanted: Bools
) -> Strings:
    """The `i` line of each row, or nothing where it is not wanted."""
    sides: list[Strings | Ints] = []
    for edge, gap in ((before, start - before), (after, after - start - size)):
        new = edge == NOTHING
        sides += [_STATUS[np.where(new, 2, gap > 0)], gap * (wanted & ~new)]
    notes = format_rows("i {} {} {} {} {}\n", sources, *sides)
    return Strings(notes.data, notes.start, np.where(wanted, notes.end, notes.start))
