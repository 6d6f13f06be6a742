"""Takes rows of text apart into columns, with no Python object per row: `table` in reverse."""

import numpy as np

from trackgen.formats.table import Strings
from trackgen.jit import Bytes, Ints, kernel


def split_all(rows: Strings, separator: str) -> tuple[Strings, Ints]:
    """Every field of every row, and where each row's fields start among them."""
    start, end, edges = _split_all(rows.data, rows.start, rows.end, ord(separator))
    return Strings(rows.data, start, end), edges


def split(rows: Strings, separator: str, count: int) -> list[Strings]:
    """`count` columns. The last has the rest of each row; those that a row lacks are empty."""
    start, end = _split(rows.data, rows.start, rows.end, ord(separator), count)
    return [Strings(rows.data, *ends) for ends in zip(start, end, strict=True)]


def rstrip(rows: Strings) -> Strings:
    """Without white space and control characters at their ends."""
    return Strings(rows.data, rows.start, _rstrip(rows.data, rows.start, rows.end))


def numbers(column: Strings) -> Ints:
    """Whole numbers of up to 18 digits; -1 for any other text."""
    return _numbers(column.data, column.start, column.end)


def distinct(column: Strings) -> tuple[list[str], Ints]:
    """The different texts of a column, and which of them each row has."""
    hashes = _hashes(column.data, column.start, column.end)
    seen = np.unique(hashes)
    which, example = np.searchsorted(seen, hashes), np.empty(len(seen), np.int64)
    example[which] = np.arange(len(which))
    return [text_of(column, row) for row in example.tolist()], which


def text_of(column: Strings, row: int) -> str:
    return column.data[column.start[row] : column.end[row]].tobytes().decode(errors="replace")


@kernel
def _split_all(data: Bytes, start: Ints, end: Ints, separator: int) -> tuple[Ints, Ints, Ints]:
    edges = np.zeros(len(start) + 1, np.int64)
    for row in range(len(start)):
        text, count = data[start[row] : end[row]], 1
        for i in range(len(text)):
            count += text[i] == separator
        edges[row + 1] = edges[row] + count
    low, high = np.empty(edges[-1], np.int64), np.empty(edges[-1], np.int64)
    for row in range(len(start)):
        text, field = data[start[row] : end[row]], edges[row]
        low[field] = start[row]
        for i in range(len(text)):
            if text[i] == separator:
                high[field], low[field + 1] = start[row] + i, start[row] + i + 1
                field += 1
        high[field] = end[row]
    return low, high, edges


@kernel
def _split(data: Bytes, start: Ints, end: Ints, separator: int, count: int) -> tuple[Ints, Ints]:
    low, high = np.empty((count, len(start)), np.int64), np.empty((count, len(start)), np.int64)
    for row in range(len(start)):
        at, stop = start[row], end[row]
        for field in range(count - 1):
            low[field, row] = at
            while at < stop and data[np.uint64(at)] != separator:
                at += 1
            high[field, row] = at
            at = min(at + 1, stop)
        low[count - 1, row], high[count - 1, row] = at, stop
    return low, high


@kernel
def _rstrip(data: Bytes, start: Ints, end: Ints) -> Ints:
    end = end.copy()
    for row in range(len(start)):
        while end[row] > start[row] and data[end[row] - 1] <= 32:
            end[row] -= 1
    return end


@kernel
def _numbers(data: Bytes, start: Ints, end: Ints) -> Ints:
    values = np.empty(len(start), np.int64)
    for row in range(len(start)):
        value, valid = 0, 0 < end[row] - start[row] <= 18
        for at in range(start[row], end[row]):
            valid &= 48 <= data[at] <= 57
            value = 10 * value + data[at] - 48
        values[row] = value if valid else -1
    return values


@kernel
def _hashes(data: Bytes, start: Ints, end: Ints) -> Ints:
    """64-bit FNV-1a."""
    hashes = np.empty(len(start), np.int64)
    for row in range(len(start)):
        value = -3750763034362895579
        for at in range(start[row], end[row]):
            value = (value ^ data[np.uint64(at)]) * 1099511628211
        hashes[row] = value
    return hashes
