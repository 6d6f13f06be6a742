"""MAF text from arrays, many blocks at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from trackgen.jit import Bools, Bytes, Ints, kernel

HEADER = b"##maf version=1\n\n"
NOTHING = -1

_BUFFER = 1 << 22
_LINE_OVERHEAD = 128  # a row's numbers and marks, on its two lines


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
    """Rows without bases are left out. With `context`, `i` and `e` lines follow multiz."""
    names = [source.encode() for source in blocks.sources]
    name_bounds = np.cumsum([0, *map(len, names)])
    widest = int(np.diff(blocks.bounds).max(initial=0))
    largest = 2 * name_bounds[-1] + len(names) * (widest + _LINE_OVERHEAD)
    out = np.empty(_BUFFER + largest, np.uint8)
    arrays = (
        *(np.frombuffer(b"".join(names), np.uint8), name_bounds, blocks.source_sizes, blocks.minus),
        *(blocks.text, blocks.bounds, blocks.starts, blocks.sizes, blocks.before, blocks.after),
    )
    contiguous = [np.ascontiguousarray(array) for array in arrays]
    block = 0
    while block < len(blocks.starts):
        block, size = _format(out, block, context, *contiguous)
        yield out[:size].tobytes()


_A, _S, _I, _E, _PLUS, _MINUS, _SPACE, _NEWLINE, _CONTIGUOUS, _INTERVENING, _NEW = b"asie+- \nCIN"


@kernel
def _format(
    out: Bytes,
    block: int,
    context: bool,
    names: Bytes,
    name_bounds: Ints,
    source_sizes: Ints,
    minus: Bools,
    text: Bytes,
    bounds: Ints,
    starts: Ints,
    sizes: Ints,
    before: Ints,
    after: Ints,
) -> tuple[int, int]:
    """Fill the buffer from this block on. Returns the next block and the bytes written."""
    at = 0
    while block < len(starts) and at < _BUFFER:
        out[at], out[at + 1] = _A, _NEWLINE
        at += 2
        for mark in (_S, _E):
            for row in range(len(text)):
                start, size = starts[block, row], sizes[block, row]
                left, right = before[block, row], after[block, row]
                if (size > 0) != (mark == _S):
                    continue
                if mark == _E:
                    if not context or left == NOTHING or right == NOTHING:
                        continue
                    start, size = left, right - left
                name = names[name_bounds[row] : name_bounds[row + 1]]
                at = _word(out, _mark(out, at, mark), name)
                at = _number(out, _number(out, at, start), size)
                at = _mark(out, at, _MINUS if minus[row] else _PLUS)
                at = _number(out, at, source_sizes[row])
                if mark == _E:
                    at = _mark(out, at, _INTERVENING if size else _CONTIGUOUS)
                else:
                    at = _word(out, at, text[row, bounds[block] : bounds[block + 1]])
                out[at - 1] = _NEWLINE
                if context and mark == _S and row > 0:
                    at = _word(out, _mark(out, at, _I), name)
                    for edge, gap in ((left, start - left), (right, right - start - size)):
                        status = _NEW if edge == NOTHING else _INTERVENING if gap else _CONTIGUOUS
                        at = _number(out, _mark(out, at, status), 0 if edge == NOTHING else gap)
                    out[at - 1] = _NEWLINE
        out[at] = _NEWLINE
        at += 1
        block += 1
    return block, at


# Each of these writes one field and a space, and returns the place for the next.


@kernel
def _mark(out: Bytes, at: int, mark: int) -> int:
    out[at], out[at + 1] = mark, _SPACE
    return at + 2


@kernel
def _word(out: Bytes, at: int, word: Bytes) -> int:
    for offset in range(len(word)):
        out[at + offset] = word[offset]
    out[at + len(word)] = _SPACE
    return at + len(word) + 1


@kernel
def _number(out: Bytes, at: int, value: int) -> int:
    end, power = at + 1, 10
    while power <= value:
        end, power = end + 1, power * 10
    for place in range(end - 1, at - 1, -1):
        out[place] = 48 + value % 10
        value //= 10
    out[end] = _SPACE
    return end + 1
