"""VCF text, many records at a time. INFO fields can be replaced while every other byte is kept."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import IO, NamedTuple

import numpy as np

from trackgen.errors import InputError
from trackgen.formats.fields import numbers, rstrip, split, split_all
from trackgen.formats.maf_stream import DAMAGE
from trackgen.formats.table import Strings, format_rows
from trackgen.jit import Bools, Bytes, Ints

BATCH = 1 << 22  # bytes
MAX_RECORD = 1 << 28

# INFO by key: first a text, and then any numbers from 0 to 127, with -1 for none.
Fields = Mapping[str, Strings | Ints]

_DECLARATION = re.compile(rb"##(INFO|FILTER|FORMAT|contig)=<(?:[^>]*?,)??\s*ID=([^,>]+)")


class Batch(NamedTuple):
    numbers: Ints  # by which a message places each record, in its reader's `unit`
    contig: Strings
    position: Ints  # counted from 1
    ref: Strings
    alt: Strings  # with commas
    rewrite: Callable[[Ints, Fields], Bytes]  # some of the records, with these fields set


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Blames the input for what a decompressor raises."""
    try:
        yield
    except (*DAMAGE, ValueError) as error:
        raise InputError(f"{name} is damaged, or neither VCF nor BCF: {error}") from None


def declaration(line: bytes) -> tuple[str, str] | None:
    """The kind and the ID of what a header line declares."""
    found = _DECLARATION.match(line)
    return (found[1].decode(), found[2].decode(errors="replace")) if found else None


def redeclared(lines: list[bytes], declared: Mapping[str, str]) -> bytes:
    """A header with these INFO fields, each given by what follows its ID, in place of old ones."""
    stale = {("INFO", key) for key in declared}
    kept = [line for line in lines[:-1] if declaration(line) not in stale]
    added = [f"##INFO=<ID={key},{rest}>\n".encode() for key, rest in declared.items()]
    return b"".join(kept + added + lines[-1:])


class VcfReader:
    """`header` is the file's own, but that it has the `declared` INFO fields."""

    unit = "line"

    def __init__(
        self, handle: IO[bytes], name: str, declared: Mapping[str, str], first: bytes
    ) -> None:
        """`first` is what has been read of the handle already."""
        self._handle, self._name, self.batch_size = handle, name, BATCH
        lines = self._read(0, first).removeprefix("\ufeff".encode()).splitlines(True) or [b""]
        while lines[-1].startswith(b"##") or lines[-1].isspace():
            lines.append(self._read(0))
        self._lines = len(lines)
        if not lines[-1].startswith(b"#CHROM\t"):
            cause = "expected a VCF header, with a line of #CHROM and other names between tabs"
            raise InputError.at(name, self._lines, cause)
        tidy = [line.rstrip() + b"\n" for line in lines if line.strip()]
        self.header = redeclared(tidy, declared)

    def _read(self, size: int, text: bytes = b"") -> bytes:
        """So many bytes after `text`, and the rest of the last line."""
        with reading(self._name):
            text += self._handle.read(size)
            rest = b"" if text.endswith(b"\n") else self._handle.readline(MAX_RECORD)
        if len(rest) == MAX_RECORD:
            raise InputError(f"{self._name} has a line of more than {MAX_RECORD >> 20} MiB")
        return text + rest

    def __iter__(self) -> Iterator[Batch]:
        while text := self._read(self.batch_size):
            data = np.frombuffer(bytearray(text.removesuffix(b"\n")), np.uint8)
            lines, _ = split_all(Strings.cut(data, np.array([0, len(data)])), "\n")
            lines = rstrip(lines)
            filled = np.flatnonzero(lines.end > lines.start)
            yield self._parse(lines[filled], self._lines + 1 + filled)
            self._lines += len(lines)

    def _parse(self, lines: Strings, line_numbers: Ints) -> Batch:
        contig, position_text, _, ref, alt, _, _, info, _ = split(lines, "\t", 9)
        position = numbers(position_text)
        for wrong, cause in (
            (info.start == lines.end, "expected at least eight fields between tabs"),
            (position < 0, "POS is not a whole number"),
            (ref.start == ref.end, "REF is empty"),
        ):
            if wrong.any():
                raise InputError.at(self._name, int(line_numbers[wrong.argmax()]), cause)
        return Batch(line_numbers, contig, position, ref, alt, partial(_rewrite, lines, info))


def _rewrite(lines: Strings, info: Strings, rows: Ints, fields: Fields) -> Bytes:
    lines, info = lines[rows], info[rows]
    old, edges = split_all(info, ";")
    names, _ = split(old, "=", 2)
    kept = ~np.any([_equals(names, key) for key in ("", ".", *fields)], axis=0)
    parts = [
        Strings(lines.data, lines.start, info.start),
        format_rows("{};", old[np.flatnonzero(kept)]).spread(kept).grouped(edges),
        *(
            format_rows(key + "={}", column)
            if isinstance(column, Strings)
            else format_rows(f";{key}={{}}", column[column >= 0]).spread(column >= 0)
            for key, column in fields.items()
        ),
        Strings(lines.data, info.end, lines.end),
    ]
    return format_rows("{}" * len(parts) + "\n", *parts).data


def _equals(column: Strings, text: str) -> Bools:
    same: Bools = column.end - column.start == len(text)
    for offset, byte in enumerate(text.encode()):
        same[same] = column.data[column.start[same] + offset] == byte
    return same
