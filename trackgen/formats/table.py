"""Turns columns of numbers and strings into rows of text, with no Python object per row.

Every text and record format is written through `format_rows`.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from string import Formatter
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from trackgen.jit import Bools, Bytes, Ints, kernel


@dataclass(frozen=True, eq=False)
class Strings:
    """A column of byte strings, each a range of one buffer. Indexing picks rows."""

    data: Bytes
    start: Ints
    end: Ints

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Strings":
        return cls.joined([text.encode() for text in texts])

    @classmethod
    def joined(cls, items: list[bytes]) -> "Strings":
        data = np.frombuffer(bytearray().join(items), np.uint8)
        return cls.cut(data, edges_of(np.array([*map(len, items)], int)))

    @classmethod
    def lookup(cls, text_of: Callable[[int], str], keys: Ints) -> "Strings":
        """With one call for each distinct key."""
        used, rows = np.unique(keys, return_inverse=True)
        return cls.of(map(text_of, used.tolist()))[rows]

    @classmethod
    def cut(cls, data: Bytes, edges: Ints) -> "Strings":
        return cls(data, edges[:-1], edges[1:])

    @classmethod
    def raw(cls, array: NDArray[Any]) -> "Strings":
        """The bytes of each item or row, as they lie in memory."""
        data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        return cls.cut(data, np.arange(len(array) + 1) * (len(data) // max(len(array), 1)))

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, rows: NDArray[Any] | slice) -> "Strings":
        """By row numbers or a slice. A bool is a row number too: `STRANDS[reverse]`."""
        if isinstance(rows, slice):
            return Strings(self.data, self.start[rows], self.end[rows])
        return Strings(self.data, self.start.take(rows), self.end.take(rows))

    def grouped(self, edges: Ints) -> "Strings":
        """Join the rows between each two edges. For a result of `format_rows`."""
        return Strings.cut(self.data, np.append(self.start, len(self.data))[edges])

    def spread(self, where: Bools) -> "Strings":
        """With an empty row at each False. For a result of `format_rows`."""
        return self.grouped(edges_of(where))

    def padded(self) -> NDArray[np.bytes_]:
        """As a NumPy string array. For a result of `format_rows`."""
        sizes = self.end - self.start
        width = int(sizes.max(initial=1))
        if len(self.data) == width * len(self):
            return self.data.view(f"S{width}")
        matrix = np.zeros((len(self), width), np.uint8)
        matrix[np.arange(width) < sizes[:, None]] = self.data
        return matrix.reshape(-1).view(f"S{width}")


Column = Strings | NDArray[Any] | str | int  # a str or int is the same in every row


def edges_of(sizes: NDArray[Any]) -> Ints:
    """Where items of these sizes start when laid end to end, and last their total."""
    edges = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=edges[1:])
    return edges


def group_edges(keys: NDArray[Any]) -> Ints:
    """Where each run of equal keys starts, and last their number."""
    changes = np.ones(len(keys) + 1, np.bool_)
    np.not_equal(keys[1:], keys[:-1], out=changes[1:-1])
    return np.flatnonzero(changes)


def expand(counts: Ints) -> tuple[Ints, Ints]:
    """For groups of these sizes, the group of each item and its number within the group."""
    group = np.repeat(np.arange(len(counts)), counts)
    return group, np.arange(len(group)) - edges_of(counts)[group]


def format_rows(template: str, *columns: Column) -> Strings:
    """Like `template.format` on each row; the result's `data` is all rows end to end.

    Fields are `{}`, or `{:08}` for a number padded with zeros. Numbers are whole and not negative.
    """
    fields, tail = _fields(template, columns)
    sizes = np.full(len(fields[0][1]), len(tail), np.int64)
    for before, column, width in fields:
        if len(column) != len(sizes):
            raise ValueError("columns differ in length")
        if isinstance(column, Strings):
            _measure_strings(sizes, len(before), column.start, column.end)
        elif not _measure_numbers(sizes, len(before), column, width):
            raise ValueError("a number is negative")
    edges = edges_of(sizes)
    out, cursor = np.empty(edges[-1], np.uint8), edges[:-1].copy()
    afters = [before for before, _, _ in fields[1:]] + [tail]
    if lead := fields[0][0]:
        _put_strings(out, cursor, out, sizes, sizes, _buffer(lead))
    for (_, column, width), after in zip(fields, afters, strict=True):
        if isinstance(column, Strings):
            data = np.require(column.data, requirements=_PLAIN)
            _put_strings(out, cursor, data, column.start, column.end, _buffer(after))
        else:
            _put_numbers(out, cursor, column, width, _buffer(after))
    return Strings.cut(out, edges)


def _fields(
    template: str, columns: tuple[Column, ...]
) -> tuple[list[tuple[bytes, Strings | Ints, int]], bytes]:
    """The text before each varying column, the column and its width; and the closing text."""
    fields: list[tuple[bytes, Strings | Ints, int]] = []
    text, rest = "", iter(columns)
    for literal, name, spec, _ in Formatter().parse(template):
        text += literal
        column = "" if name is None else next(rest)
        if isinstance(column, Strings | np.ndarray):
            varying = (
                column if isinstance(column, Strings) else np.require(column, np.int64, _PLAIN)
            )
            fields.append((text.encode(), varying, int(spec or 1)))
            text = ""
        else:
            text += format(column, spec or "")
    return fields, text.encode()


def _buffer(text: bytes) -> Bytes:
    return np.frombuffer(bytearray(text), np.uint8)


_PLAIN: Final = ("C", "W")  # kernels are compiled once, for contiguous and writable arrays
STRANDS = Strings.of("+-")
_POWERS = 10 ** np.arange(19, dtype=np.int64)


@kernel
def _digits(number: int, width: int) -> int:
    while width < 19 and number >= _POWERS[width]:
        width += 1
    return width


@kernel
def _measure_numbers(sizes: Ints, extra: int, numbers: Ints, width: int) -> bool:
    signs = 0
    for row in range(len(sizes)):
        sizes[row] += extra + _digits(numbers[row], width)
        signs |= numbers[row]
    return signs >= 0


@kernel
def _measure_strings(sizes: Ints, extra: int, start: Ints, end: Ints) -> None:
    for row in range(len(sizes)):
        sizes[row] += extra + end[row] - start[row]


# Unsigned indices spare Numba's check for negative ones, which would stop loops vectorising.


@kernel
def _put_numbers(out: Bytes, cursor: Ints, numbers: Ints, width: int, after: Bytes) -> None:
    ten = np.uint64(10)
    for row in range(len(cursor)):
        digits = _digits(numbers[row], width)
        at, number = cursor[row] + digits, np.uint64(numbers[row])
        for i in range(digits):
            out[np.uint64(at - 1 - i)] = np.uint64(48) + number % ten
            number //= ten
        for i in range(len(after)):
            out[np.uint64(at + i)] = after[i]
        cursor[row] = at + len(after)


@kernel
def _put_strings(
    out: Bytes, cursor: Ints, data: Bytes, start: Ints, end: Ints, after: Bytes
) -> None:
    for row in range(len(cursor)):
        at, source, size = cursor[row], start[row], end[row] - start[row]
        for i in range(size):
            out[np.uint64(at + i)] = data[np.uint64(source + i)]
        for i in range(len(after)):
            out[np.uint64(at + size + i)] = after[i]
        cursor[row] = at + size + len(after)
