"""BCF 2.2, many records at a time, with the interface of `VcfReader`.

pysam makes an object of each record, and on writing one it adds, changes or drops its END.
"""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import IO

import numpy as np

from trackgen.errors import InputError
from trackgen.formats.table import Strings, edges_of, expand, format_rows
from trackgen.formats.vcf import BATCH, MAX_RECORD, Batch, Fields, declaration, reading, redeclared
from trackgen.jit import Bytes, Ints, kernel

MAGIC = b"BCF\2\2"

# A record opens with eight words. Typed values follow: ID, alleles, FILTER, and INFO in pairs.
_SHARED_SIZE, _SAMPLES_SIZE, _CONTIG, _POSITION, _COUNTS = 0, 1, 2, 3, 6
_OPENING = 32
_INT8, _INT32, _LONG_TEXT = b"\x11", b"\x13", b"\xf7"
_TYPE_SIZES = np.array([0, 1, 2, 4, 8, 4, 0, 1] + [0] * 8)


class BcfReader:
    unit = "record"

    def __init__(self, handle: IO[bytes], name: str, declared: Mapping[str, str]) -> None:
        """The handle gives decompressed bytes, and is past MAGIC."""
        self._handle, self._name, self.batch_size = handle, name, BATCH
        with reading(name):
            size = int.from_bytes(handle.read(4), "little")
            text = handle.read(min(size, MAX_RECORD))
            if not size or len(text) != size:
                raise ValueError("its header is cut short")
        lines = text.rstrip(b"\0").splitlines(keepends=True)
        contigs, keys = dict[str, int](), {"PASS": 0}
        for line in lines:
            if found := declaration(line):
                known = contigs if found[0] == "contig" else keys
                given = re.search(rb",IDX=(\d{1,9})>", line)
                known.setdefault(found[1], int(given[1]) if given else len(known))
        self._contigs = {number: contig for contig, number in contigs.items()}
        self._keys = {key: keys.setdefault(key, max(keys.values()) + 1) for key in declared}
        numbered = {key: f"{rest},IDX={self._keys[key]}" for key, rest in declared.items()}
        text = redeclared(lines, numbered) + b"\0"
        self.header = MAGIC + len(text).to_bytes(4, "little") + text

    def __iter__(self) -> Iterator[Batch]:
        rest, done = b"", 0
        while True:
            with reading(self._name):
                more = self._handle.read(max(self.batch_size, len(rest)))
            if not more or len(rest) > MAX_RECORD:
                break
            data = np.frombuffer(bytearray(rest + more), np.uint8)
            edges = _frames(data)
            rest = data[edges[-1] :].tobytes()
            if len(edges) > 1:
                yield self._parse(Strings.cut(data, edges), done)
            done += len(edges) - 1
        if rest:
            raise self._damaged(done)

    def _damaged(self, done: int) -> InputError:
        return InputError(f"{self._name}, record {done + 1}: it is damaged or cut short")

    def _parse(self, records: Strings, done: int) -> Batch:
        data = records.data
        words = data[records.start[:, None] + np.arange(_OPENING)].view("<i4").astype(np.int64)
        alleles, infos = words[:, _COUNTS] >> 16 & 0xFFFF, words[:, _COUNTS] & 0xFFFF
        counts, shared_end = 2 + alleles + 2 * infos, records.end - words[:, _SAMPLES_SIZE]
        wrong = (counts > words[:, _SHARED_SIZE]) | (alleles == 0) | (words[:, _POSITION] < -1)
        wrong |= ~np.isin(words[:, _CONTIG], list(self._contigs))
        edges = edges_of(counts * ~wrong)
        start, end, whole = _values(data, records.start + _OPENING, shared_end, edges)
        if whole < len(records) or wrong.any():
            raise self._damaged(done + int(np.flatnonzero(wrong).min(initial=whole)))
        values, first = Strings(data, start, end), edges[:-1]
        record, number = expand(alleles - 1)
        alts = format_rows("{},", values[first[record] + 2 + number]).grouped(edges_of(alleles - 1))
        return Batch(
            done + 1 + np.arange(len(records)),
            Strings.lookup(self._contigs.__getitem__, words[:, _CONTIG]),
            words[:, _POSITION] + 1,
            values[first + 1],
            alts,
            partial(self._rewrite, records, words, values, first + 1 + alleles),
        )

    def _rewrite(
        self,
        records: Strings,
        words: Ints,
        values: Strings,
        filters: Ints,
        rows: Ints,
        fields: Fields,
    ) -> Bytes:
        """`filters` has the value of each record after which its INFO comes."""
        data, records, words, filters = records.data, records[rows], words[rows], filters[rows]
        record, number = expand(words[:, _COUNTS] & 0xFFFF)
        key = filters[record] + 1 + 2 * number
        kept = ~np.isin(_integers(data, values.start[key], values.end[key]), [*self._keys.values()])
        pairs = Strings(data, values.end[key[kept] - 1], values.end[key[kept] + 1])
        counts = np.bincount(record[kept], minlength=len(rows))
        shared = [
            Strings(data, records.start + _OPENING, values.end[filters]),
            format_rows("{}", pairs).grouped(edges_of(counts)),
            *(_encode(self._keys[name], column) for name, column in fields.items()),
        ]
        counts += sum(added.end > added.start for added in shared[2:])
        words[:, _COUNTS] = words[:, _COUNTS] & ~0xFFFF | counts
        words[:, _SHARED_SIZE] = _OPENING - 8 + sum(part.end - part.start for part in shared)
        samples = Strings(data, records.end - words[:, _SAMPLES_SIZE], records.end)
        parts = Strings.raw(words.astype("<i4")), *shared, samples
        return format_rows("{}" * len(parts), *parts).data


def _encode(key: int, column: Strings | Ints) -> Strings:
    """An INFO field of each record."""
    head = _INT32 + key.to_bytes(4, "little")
    if isinstance(column, Strings):
        heads = Strings.joined([head + _LONG_TEXT + _INT32])[np.zeros(len(column), np.int64)]
        sizes = Strings.raw((column.end - column.start).astype("<i4"))
        return format_rows("{}{}{}", heads, sizes, column)
    small = Strings.joined([b"", *(head + _INT8 + bytes([value]) for value in range(128))])
    return small[column + 1]


@kernel
def _integer(data: Bytes, start: int, end: int) -> int:
    value = 0
    for at in range(start, min(end, start + 4)):
        value |= data[at] << 8 * (at - start)
    return value


@kernel
def _integers(data: Bytes, start: Ints, end: Ints) -> Ints:
    values = np.empty(len(start), np.int64)
    for row in range(len(start)):
        values[row] = _integer(data, start[row], end[row])
    return values


@kernel
def _frames(data: Bytes) -> Ints:
    """The edges of the whole records."""
    edges, count = np.zeros(len(data) // _OPENING + 1, np.int64), 0
    while edges[count] + _OPENING <= len(data):
        at = edges[count]
        shared = 8 + _integer(data, at, at + 4)
        end = at + shared + _integer(data, at + 4, at + 8)
        if shared < _OPENING or end > len(data):
            break
        count += 1
        edges[count] = end
    return edges[: count + 1]


@kernel
def _values(data: Bytes, first: Ints, stop: Ints, edges: Ints) -> tuple[Ints, Ints, int]:
    """The range of each typed value, without its type; and how many records were sound."""
    start, end = np.empty(edges[-1], np.int64), np.empty(edges[-1], np.int64)
    for record in range(len(first)):
        at = first[record]
        for value in range(edges[record], edges[record + 1]):
            if at >= stop[record]:
                return start, end, record
            count, size = _integer(data, at, at + 1) >> 4, _TYPE_SIZES[data[at] & 15]
            at += 1
            if count == 15 and at < stop[record]:  # a typed integer has the count
                after = at + 1 + _TYPE_SIZES[data[at] & 15]
                count, at = _integer(data, at + 1, min(after, stop[record])), after
            start[value], at = at, at + count * size
            end[value] = at
        if at > stop[record]:
            return start, end, record
    return start, end, len(first)
