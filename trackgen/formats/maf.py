"""Parses MAF text, many blocks at a time, into tables that point into that text.

Biopython and bx-python make an object for each row, and real files have billions of rows.
"""

from dataclasses import dataclass

import numpy as np

from trackgen.jit import Bytes, Ints, Ints32, Records, inner_kernel, kernel

MAX_WIDTH = 250_000_000
MAX_CONTIG = 2**32 - 1  # of bigWig, bigBed and 2bit
MAX_NAME = 255  # of a 2bit sequence
MAX_ROWS = 1_000_000

# `start` is on the forward strand. `source` numbers the row's name; `leaf` is for the caller.
ROW = np.dtype(
    [
        ("text", np.int64),
        ("start", np.uint32),
        ("size", np.uint32),
        ("source", np.int32),
        ("leaf", np.int16),
        ("kind", np.uint8),
        ("reverse", np.bool_),
    ]
)

# Kinds of row. The first two have text.
ALIGNED = 0
UNPLACED = 1  # its size or strand is wrong, so `start` is only a hint
DELETED = 2  # e line, status C
SKIPPED = 3  # e line, status I
NO_DATA = 4  # any other e line, or padding

_CAUSES = [
    "",
    "not a MAF line: expected a, s, i, e or q and a space, or a comment",
    "a row outside any block: an 'a' line must come first, with no blank line after it",
    "a row needs six fields after its letter: name, start, size, strand, source size and text",
    "start, size and source size must be whole numbers, zero or more",
    "the strand must be + or -",
    "this row's text is not as long as the first row's in its block",
    "the text has a character that is not a DNA letter, '-' or '.'",
    "the row lies past the end of its contig",
    "an earlier row gave this contig another size",
    "the file is cut off in this line",
    f"the block is wider than the limit of {MAX_WIDTH:,} columns",
    f"the contig is longer than the limit of {MAX_CONTIG:,} bases",
    f"the name is longer than the limit of {MAX_NAME} bytes",
    f"the block has more than the limit of {MAX_ROWS:,} rows",
]
(
    _FINE,
    _NOT_MAF,
    _NO_BLOCK,
    _FIELDS,
    _NUMBER,
    _STRAND,
    _UNEQUAL,
    _LETTER,
    _PAST_END,
    _RESIZED,
    _CUT_OFF,
    _TOO_WIDE,
    _TOO_LONG,
    _LONG_NAME,
    _TOO_TALL,
) = range(len(_CAUSES))
RESIZED = _CAUSES[_RESIZED]

_SPACE, _NEWLINE, _DASH, _DOT, _PLUS, _QUERY, _HASH = b" \n-.+?#"
_A, _S, _E, _I, _Q, _R, _T, _B, _UPPER_C, _UPPER_I, _UPPER_N = b"aseiqrtbCIN"
_LETTERS = np.zeros(256, np.uint8)
_LETTERS[list(b"ACGTNMRWSYKVHDBacgtnmrwsykvhdbXxUu")] = list(b"ACGTNMRWSYKVHDBacgtnmrwsykvhdbNnTt")
_SOURCE = np.dtype([(field, np.int64) for field in ("start", "end", "size", "line")])


class MafError(Exception):
    """A fault at a line, counted from 1 at the start of the text that was parsed."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(line, cause)
        self.line, self.cause = line, cause


@dataclass(frozen=True, eq=False)
class Blocks:
    """Block `b` has `rows[first_row[b]:first_row[b + 1]]`, each with `widths[b]` bytes of text."""

    widths: Ints
    first_row: Ints
    rows: Records
    text: Bytes

    def __len__(self) -> int:
        return len(self.widths)

    @property
    def row_blocks(self) -> Ints:
        return np.repeat(np.arange(len(self)), np.diff(self.first_row))


@dataclass(frozen=True, eq=False)
class Parsed:
    blocks: Blocks
    sources: list[bytes]
    source_sizes: Ints  # -1 if no row gave one
    source_lines: Ints  # where each first appears
    block_places: Ints  # [block, (first byte, line)]
    lines: int
    first_unplaced: int  # the line of the first UNPLACED row, or 0


def parse(text: Bytes) -> Parsed:
    """`text` holds whole blocks and must be writable: X becomes N and U becomes T."""
    most = _count_lines(text) + 2
    widths, first_row = np.empty(most, np.int64), np.empty(most, np.int64)
    rows, sources = np.empty(most, ROW), np.empty(most, _SOURCE)
    places, slots = np.empty((most, 2), np.int64), np.full(2 << most.bit_length(), -1, np.int32)
    fault, line, n_blocks, n_sources, first_unplaced = _parse(
        text, widths, first_row, places, rows, sources, slots
    )
    if not fault and n_blocks and _ends_early(text, widths[n_blocks - 1]):
        fault = _CUT_OFF
    if fault:
        raise MafError(line, _CAUSES[fault])
    sources, view = sources[:n_sources], text.data
    spans = zip(sources["start"].tolist(), sources["end"].tolist(), strict=True)
    return Parsed(
        Blocks(widths[:n_blocks], first_row[: n_blocks + 1], rows[: first_row[n_blocks]], text),
        [view[start:end].tobytes() for start, end in spans],
        sources["size"].copy(),
        sources["line"].copy(),
        places[:n_blocks],
        most - 2,
        first_unplaced,
    )


def row_name(raw: bytes) -> str:
    return raw.decode(errors="surrogateescape")


def _ends_early(text: Bytes, width: int) -> bool:
    """Whether the text stops inside an `a`, `i` or `q` line. The kernel sees to rows."""
    if text[-1] == _NEWLINE:
        return False
    fields = text[-(width + 1000) :].tobytes().rpartition(b"\n")[2].split() or [b""]
    if fields[0] == b"q":
        return len(fields) < 3 or len(fields[2]) < width
    return fields[0] == b"a" or (fields[0] == b"i" and len(fields) < 6)


@kernel
def _count_lines(text: Bytes) -> int:
    count = 0
    for start in range(0, len(text), 1 << 15):
        part, some = text[start : start + (1 << 15)], np.uint16(0)
        for i in range(len(part)):
            some = np.uint16(some + (part[i] == _NEWLINE))
        count += int(some)
    return count


@kernel
def _parse(
    text: Bytes,
    widths: Ints,
    first_row: Ints,
    places: Ints,
    rows: Records,
    sources: Records,
    slots: Ints32,
) -> tuple[int, int, int, int, int]:
    n_blocks = n_rows = n_sources = line = first_unplaced = at = fault = 0
    in_block, stop = False, len(text)
    field = np.empty(12, np.int64)  # starts and ends
    while at < stop and not fault:
        line += 1
        at = _skip_blanks(text, at)
        letter = text[at] if at < stop else _NEWLINE
        alone = at + 1 >= stop or text[at + 1] <= _SPACE
        if letter == _NEWLINE:
            in_block = False
        elif alone and letter == _A:
            widths[n_blocks], first_row[n_blocks] = 0, n_rows
            places[n_blocks, 0], places[n_blocks, 1] = at, line
            n_blocks += 1
            in_block = True
        elif alone and letter in (_S, _E):
            at += 1
            name_hash = np.uint64(0)
            for f in range(6):
                field[2 * f] = at = _skip_blanks(text, at)
                while f == 5 and _all_visible(text, at):
                    at += 32
                while at < stop and text[at] > _SPACE:
                    name_hash = name_hash * np.uint64(131) + text[at] if f == 0 else name_hash
                    at += 1
                field[2 * f + 1] = at
            at = _skip_blanks(text, at)
            width, length = field[11] - field[10], _number(text, field[8], field[9])
            if not in_block:
                fault = _NO_BLOCK
            elif not width or (at < stop and text[at] != _NEWLINE):
                fault = _FIELDS if at < stop else _CUT_OFF
            elif field[1] - field[0] > MAX_NAME:
                fault = _LONG_NAME
            elif n_rows - first_row[n_blocks - 1] >= MAX_ROWS:
                fault = _TOO_TALL
            elif letter == _S and widths[n_blocks - 1] and width != widths[n_blocks - 1]:
                fault = _UNEQUAL if at < stop else _CUT_OFF
            else:
                fault = _read_row(text, field, letter == _S, length, rows, n_rows)
            if fault:
                break
            row = rows[n_rows]
            n_rows += 1
            if row["kind"] == UNPLACED:
                first_unplaced = first_unplaced or line
                fault = _CUT_OFF if at == stop and not widths[n_blocks - 1] else _FINE
            if letter == _S:
                widths[n_blocks - 1] = width
            slot = _find_slot(text, field[0], field[1], name_hash, sources, slots)
            if slots[slot] < 0:
                slots[slot] = n_sources
                new = sources[n_sources]
                new["start"], new["end"], new["size"], new["line"] = field[0], field[1], -1, line
                n_sources += 1
            row["source"] = slots[slot]
            source = sources[slots[slot]]
            if row["kind"] <= UNPLACED and length:
                fault = _RESIZED if 0 <= source["size"] != length else fault
                source["size"] = length
        elif not (
            letter == _HASH
            or (alone and letter in (_I, _Q, _R))
            or (letter in (_T, _B) and not alone and text[at + 1] == _R)  # track, browser
        ):
            fault = _NOT_MAF
        while at < stop and text[at] != _NEWLINE:
            at += 1
        at += 1
    first_row[n_blocks] = n_rows
    return fault, line, n_blocks, n_sources, first_unplaced


@inner_kernel
def _read_row(
    text: Bytes, field: Ints, has_text: bool, length: int, rows: Records, index: int
) -> int:
    row = rows[index]
    start, size = _number(text, field[2], field[3]), _number(text, field[4], field[5])
    strand, width = text[field[6]], field[11] - field[10]
    if min(start, size, length) < 0:
        return _NUMBER
    if field[7] - field[6] != 1 or strand not in (_PLUS, _DASH, _QUERY):
        return _STRAND
    if length > MAX_CONTIG:
        return _TOO_LONG
    if width > MAX_WIDTH:
        return _TOO_WIDE
    row["text"], row["leaf"], row["reverse"] = field[10], -1, strand == _DASH
    row["start"], row["size"] = 0, 0
    if not has_text:
        status = text[field[10]]
        row["kind"] = DELETED if status == _UPPER_C else SKIPPED if status == _UPPER_I else NO_DATA
        return _FINE if width == 1 else _FIELDS
    bases = _count_bases(text[field[10] : field[11]], size)
    if bases < 0:
        return _LETTER
    placed = bases == size and strand != _QUERY
    if start + (size if placed else 0) > length or bases > length:
        return _PAST_END
    row["kind"] = NO_DATA if not bases and not length else ALIGNED if placed else UNPLACED
    row["start"] = max(length - start - size, 0) if strand == _DASH else start
    row["size"] = bases
    return _FINE


@inner_kernel
def _count_bases(row: Bytes, size: int) -> int:
    """Or -1 for a character that does not belong. Dots that `size` counts are made N."""
    gaps = plain = 0
    for start in range(0, len(row), 1 << 15):
        part, some_gaps, some_plain = row[start : start + (1 << 15)], np.uint16(0), np.uint16(0)
        for i in range(len(part)):
            c = np.uint8(part[i] | 32)
            some_gaps = np.uint16(some_gaps + (part[i] == _DASH))
            some_plain = np.uint16(some_plain + ((c == 97) | (c == 99) | (c == 103) | (c == 116)))
        gaps, plain = gaps + int(some_gaps), plain + int(some_plain)
    if gaps + plain == len(row):
        return plain
    dots = 0
    for i in range(len(row)):
        if row[i] == _DOT:
            dots += 1
        elif row[i] != _DASH:
            row[i] = _LETTERS[row[i]]
            if not row[i]:
                return -1
    if dots and size == len(row) - gaps:
        for i in range(len(row)):
            row[i] = _UPPER_N if row[i] == _DOT else row[i]
        return size
    return len(row) - gaps - dots


@inner_kernel
def _skip_blanks(text: Bytes, at: int) -> int:
    while at < len(text) and text[at] != _NEWLINE and (text[at] == _SPACE or 9 <= text[at] <= 13):
        at += 1
    return at


@inner_kernel
def _all_visible(text: Bytes, at: int) -> bool:
    """Whether 32 more bytes follow with no space among them."""
    if at + 32 > len(text):
        return False
    spaces = np.uint8(0)
    for i in range(32):
        spaces |= np.uint8(text[np.uint64(at + i)] <= _SPACE)
    return not spaces


@inner_kernel
def _number(text: Bytes, start: int, end: int) -> int:
    """Or -1 if it is not one. A huge one is capped."""
    value = 0
    for at in range(start, end):
        digit = int(text[at]) - 48
        if not 0 <= digit <= 9:
            return -1
        value = min(value * 10 + digit, 1 << 50)
    return value


@inner_kernel
def _find_slot(
    text: Bytes, start: int, end: int, name_hash: np.uint64, sources: Records, slots: Ints32
) -> int:
    """Where this name is in an open-addressed table, or the free slot for it."""
    slot = int((name_hash * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(33)) & (len(slots) - 1)
    while slots[slot] >= 0:
        known = sources[slots[slot]]
        if known["end"] - known["start"] == end - start:
            differs = False
            for i in range(end - start):
                differs |= text[np.uint64(start + i)] != text[np.uint64(known["start"] + i)]
            if not differs:
                break
        slot = (slot + 1) & (len(slots) - 1)
    return slot
