"""VCF text, many records at a time. INFO fields can be replaced while every other byte is kept."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple

import numpy as np

from trackgen.errors import InputError
from trackgen.formats.fields import numbers, split, split_all
from trackgen.formats.maf_stream import DAMAGE
from trackgen.formats.table import Strings, format_rows
from trackgen.jit import Bools, Bytes, Ints

BATCH = 1 << 22  # bytes
MAX_LINE = 1 << 28


class Records(NamedTuple):
    numbers: Ints  # of their lines
    lines: Strings  # without their ends
    contig: Strings
    position: Ints  # counted from 1
    ref: Strings
    alt: Strings
    info: Strings


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Blames the input for what a decompressor or pysam raises."""
    try:
        yield
    except (*DAMAGE, ValueError, NotImplementedError) as error:
        raise InputError(f"{name} is damaged, or neither VCF nor BCF: {error}") from None


class VcfReader:
    def __init__(self, handle: IO[bytes], name: str, first: bytes) -> None:
        """`first` is what has been read of the handle already."""
        self._handle, self.name, self._lines = handle, name, 0
        self.header: list[bytes] = []
        line = self._read(0, first).removeprefix("\ufeff".encode())
        while line.startswith(b"##") or line.isspace():
            self.header += [line.rstrip(b"\r\n") + b"\n"] if line.strip() else []
            self._lines += 1
            line = self._read(0)
        self._lines += 1
        if not line.startswith(b"#CHROM\t"):
            cause = "expected a VCF header, with a line of #CHROM and other names between tabs"
            raise InputError.at(name, self._lines, cause)
        self.header.append(line.rstrip(b"\r\n") + b"\n")

    def _read(self, size: int, text: bytes = b"") -> bytes:
        """So many bytes after `text`, and the rest of the last line."""
        with reading(self.name):
            text += self._handle.read(size)
            rest = b"" if text.endswith(b"\n") else self._handle.readline(MAX_LINE)
        if len(rest) == MAX_LINE:
            raise InputError(f"{self.name} has a line of more than {MAX_LINE >> 20} MiB")
        return text + rest

    def __iter__(self) -> Iterator[Records]:
        while text := self._read(BATCH):
            data = np.frombuffer(bytearray(text.removesuffix(b"\n")), np.uint8)
            lines, _ = split_all(Strings.cut(data, np.array([0, len(data)])), "\n")
            filled = np.flatnonzero(lines.end > lines.start)
            lines.end[filled] -= data[lines.end[filled] - 1] == ord("\r")
            filled = np.flatnonzero(lines.end > lines.start)
            yield self._parse(lines[filled], self._lines + 1 + filled)
            self._lines += len(lines)

    def _parse(self, lines: Strings, line_numbers: Ints) -> Records:
        contig, position_text, _, ref, alt, _, _, info, _ = split(lines, "\t", 9)
        position = numbers(position_text)
        for wrong, cause in (
            (info.start == lines.end, "expected at least eight fields between tabs"),
            (position < 0, "POS is not a whole number"),
            (ref.start == ref.end, "REF is empty"),
        ):
            if wrong.any():
                raise InputError.at(self.name, int(line_numbers[wrong.argmax()]), cause)
        return Records(line_numbers, lines, contig, position, ref, alt, info)


def declared_key(line: bytes) -> str | None:
    """The INFO field that a header line declares."""
    found = re.match(rb"##INFO=<(?:[^>]*?,)??\s*ID=([^,>]+)", line)
    return found[1].decode(errors="replace") if found else None


def with_info(records: Records, added: Strings, keys: Collection[str]) -> Bytes:
    """The lines, with `added` at the end of INFO in place of any fields that have those keys."""
    fields, edges = split_all(records.info, ";")
    names, _ = split(fields, "=", 2)
    kept = ~np.any([_equals(names, key) for key in ("", ".", *keys)], axis=0)
    earlier = format_rows("{};", fields[np.flatnonzero(kept)]).spread(kept).grouped(edges)
    lines, info = records.lines, records.info
    head, tail = (
        Strings(lines.data, lines.start, info.start),
        Strings(lines.data, info.end, lines.end),
    )
    return format_rows("{}{}{}{}\n", head, earlier, added, tail).data


def _equals(column: Strings, text: str) -> Bools:
    same: Bools = column.end - column.start == len(text)
    for offset, byte in enumerate(text.encode()):
        same[same] = column.data[column.start[same] + offset] == byte
    return same
