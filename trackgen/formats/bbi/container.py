"""The file around the sections, which is the same for bigWig and bigBed."""

import re
import shutil
import struct
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np

from trackgen.formats.bbi.sections import Contigs, Part, Sections, Totals, records
from trackgen.formats.bbi.trees import write_locus_tree, write_name_tree
from trackgen.formats.bbi.zoom import BED_BIN, WIG_BIN, bin_widths
from trackgen.formats.table import edges_of
from trackgen.jit import Ints, Records

_BIGWIG, _BIGBED = 0x888FFC26, 0x8789F2EB
_HEADER = struct.Struct("<I2H3Q2H2QIQ")
_ZOOM = struct.Struct("<I4x2Q")
_TOTALS = struct.Struct("<Q4d")
_EXTENSION = struct.Struct("<2HQ52x")
_EXTRA_INDEX = struct.Struct("<2HQ4xH2x")
_NAME_FIELD = 3
_BED_FIELDS = (
    "chrom chromStart chromEnd name score strand thickStart thickEnd reserved"
    " blockCount blockSizes chromStarts"
)
_SPOOL_BYTES = 1 << 24


def count_fields(schema: str) -> tuple[int, int]:
    """How many fields an autoSql table has, and how many of the first are standard BED."""
    names = re.findall(r"(\w+)\s*;", re.sub(r'"[^"]*"', "", schema))
    pairs = zip(names, _BED_FIELDS.split(), strict=False)
    standard = takewhile(lambda pair: pair[0].replace("itemRgb", "reserved") == pair[1], pairs)
    return len(names), len(list(standard))


class _Stream:
    """The sections of the data or of one zoom level."""

    def __init__(self, out: IO[bytes]) -> None:
        self.out, self.count, self.widest = out, 0, 0
        self._index: list[Ints] = []

    def add(self, sections: Sections) -> None:
        self.out.write(sections.data.data)
        self._index.append(np.stack([sections.start, sections.end, sections.sizes]))
        self.count += sections.count
        self.widest = max(self.widest, sections.widest)

    def write_index(self, out: IO[bytes]) -> int:
        """Right after the sections. Returns its offset."""
        offset, (start, end, sizes) = out.tell(), np.concatenate(self._index, axis=1)
        offsets, order = offset - sizes.sum() + edges_of(sizes), np.argsort(start, kind="stable")
        write_locus_tree(out, start[order], end[order], offsets[order], sizes[order])
        return offset


class _Names:
    """Memory stays bounded if names arrive in sorted order; otherwise they are sorted in it."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool = spool
        self._batches: list[tuple[int, int]] = []  # count and key width
        self._last, self._sorted = b"", True

    @staticmethod
    def _dtype(width: int) -> np.dtype[np.void]:
        return np.dtype([("key", f"S{width}"), ("offset", "<u8"), ("size", "<u8")])

    def add(self, part: Part, offset: int) -> None:
        assert part.data and part.names is not None
        names, sizes, section = part.names, part.data.sizes, part.named_sections
        offsets = offset + edges_of(sizes)
        batch = records(self._dtype(names.itemsize), names, offsets[section], sizes[section])
        self._spool.write(batch.view(np.uint8).data)
        self._batches.append((len(names), names.itemsize))
        self._sorted &= bool(self._last <= names[0] and (names[:-1] <= names[1:]).all())
        self._last = names[-1]

    def write_index(self, out: IO[bytes]) -> None:
        dtype = self._dtype(max(width for _, width in self._batches))
        batches = self._read(dtype)
        if not self._sorted:
            every = np.concatenate(list(batches))
            batches = iter([every[np.argsort(every["key"], kind="stable")]])
        write_name_tree(out, dtype, sum(count for count, _ in self._batches), batches)

    def _read(self, dtype: np.dtype[np.void]) -> Iterator[Records]:
        self._spool.seek(0)
        for count, width in self._batches:
            own = self._dtype(width)
            data = self._spool.read(count * own.itemsize)
            yield np.frombuffer(data, own).astype(dtype, copy=False)


class BbiWriter(ExitStack):
    """Writes a bigBed if given an autoSql `schema`, and otherwise a bigWig.

    Use it in a `with` block: `add` the parts in order, then `finish`.
    """

    def __init__(self, path: Path, contigs: Contigs, schema: str = "") -> None:
        super().__init__()
        self._path, self._contigs, self._schema = path, contigs.by_name, schema
        self._widths = bin_widths(BED_BIN if schema else WIG_BIN, contigs)
        self._zooms = [_Stream(self._spool()) for _ in self._widths]
        self._names: _Names | None = None
        self._totals: list[Totals] = []
        text = schema.encode() + b"\0" if schema else b""
        self._schema_at, self._schema_text = _HEADER.size + _ZOOM.size * len(self._widths), text
        self._totals_at = self._schema_at + len(text)
        self._extension_at = self._totals_at + _TOTALS.size
        self._contigs_at = self._extension_at + _EXTENSION.size + _EXTRA_INDEX.size
        self._data_at = 0

    def _spool(self) -> IO[bytes]:
        return self.enter_context(SpooledTemporaryFile(_SPOOL_BYTES, dir=str(self._path.parent)))

    @cached_property
    def _data(self) -> _Stream:
        """The file is made when its first data comes."""
        out = self.enter_context(self._path.open("wb"))
        out.seek(self._contigs_at)
        write_name_tree(out, self._contigs.dtype, len(self._contigs), [self._contigs])
        self._data_at = out.tell()
        out.write(bytes(8))
        return _Stream(out)

    def add(self, part: Part) -> None:
        if part.names is not None:
            self._names = self._names or _Names(self._spool())
            self._names.add(part, self._data.out.tell())
        if part.data:
            self._data.add(part.data)
        if part.totals:
            self._totals.append(part.totals)
            for stream, sections in zip(self._zooms, part.zooms, strict=True):
                stream.add(sections)

    def finish(self) -> bool:
        """Whether there is a file: browsers fail on one without data."""
        if not self._data_at:
            return False
        out = self._data.out
        index_at = self._data.write_index(out)
        zoom_headers = b"".join(map(self._copy_zoom, self._widths, self._zooms))
        extra_index = b""
        if self._names:
            extra_index = _EXTRA_INDEX.pack(0, 1, out.tell(), _NAME_FIELD)
            self._names.write_index(out)
        magic = _BIGBED if self._schema else _BIGWIG
        out.write(struct.pack("<I", magic))
        out.seek(self._data_at)
        out.write(struct.pack("<Q", self._data.count))

        out.seek(0)
        out.write(self._header(magic, index_at) + zoom_headers + self._schema_text)
        bases, least, most, sums, squares = zip(*self._totals, strict=True)
        out.write(_TOTALS.pack(sum(bases), min(least), max(most), sum(sums), sum(squares)))
        if extra_index:
            out.write(_EXTENSION.pack(_EXTENSION.size, 1, out.tell() + _EXTENSION.size))
            out.write(extra_index)
        return True

    def _copy_zoom(self, width: int, stream: _Stream) -> bytes:
        out = self._data.out
        data_at = out.tell()
        out.write(struct.pack("<I", stream.count))
        stream.out.seek(0)
        shutil.copyfileobj(stream.out, out)
        return _ZOOM.pack(width, data_at, stream.write_index(out))

    def _header(self, magic: int, index_at: int) -> bytes:
        return _HEADER.pack(
            magic,
            4,
            len(self._widths),
            self._contigs_at,
            self._data_at,
            index_at,
            *count_fields(self._schema),
            self._schema_at if self._schema else 0,
            self._totals_at,
            max(stream.widest for stream in [self._data, *self._zooms]),
            self._extension_at if self._names else 0,
        )
