"""The index of a plain or BGZF MAF: which of its bytes hold which stretch of which contig.

It lists every row's contig, so it serves any reference. It is an SQLite file; docs/inputs.md
gives the format, which must stay readable.
"""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from trackgen.errors import InputError
from trackgen.formats.bgzf import bgzf_members, is_bgzf, read_bgzf
from trackgen.formats.checksum import checksum
from trackgen.formats.maf import UNPLACED, MafError, Parsed, parse, row_name
from trackgen.formats.maf_stream import MafStream
from trackgen.jit import Ints

SUFFIX = ".tgi"
FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"tgMI", "big")

# Rows of one contig share an entry if they are this close on it, and in one page of the text.
NEAR, PAGE = 2000, 1 << 19

_COMPRESSED = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")
_SCHEMA = f"""
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
PRAGMA cache_size = -200000;
CREATE TABLE maf (size INT, mtime_ns INT, ctime_ns INT, crc32 INT, sha256 TEXT, bad_row_line INT);
CREATE TABLE sources (id INTEGER PRIMARY KEY, name BLOB UNIQUE, longest INT);
CREATE TABLE runs (
    source INT, start INT, stop INT, first_byte INT, bytes INT, line INT, lead INT,
    PRIMARY KEY (source, start, first_byte)
) WITHOUT ROWID;
CREATE TABLE bgzf (text_byte INTEGER PRIMARY KEY, file_byte INT);
"""


class Stretch(NamedTuple):
    """Whole blocks of the uncompressed text."""

    start: int
    end: int
    line: int


def index_path(maf: Path) -> Path:
    return maf.with_name(maf.name + SUFFIX)


def write_index(maf: Path, progress: Callable[[int, int], None]) -> Path:
    """The index appears under its name only when it is whole."""
    stamp = _stamp(maf)
    if not maf.is_file():
        raise InputError(f"{maf} is not a regular file, so it cannot be indexed")
    with maf.open("rb") as handle:
        start = handle.read(18)
    if start.startswith(_COMPRESSED) and not is_bgzf(start):
        kind = "plain gzip" if start.startswith(_COMPRESSED[0]) else "compressed, but not as BGZF"
        raise InputError(
            f"{maf} is {kind}, which can only be read from its start. To index it, decompress "
            "it, or recompress it with bgzip. --region also works without an index."
        )
    target = index_path(maf)
    partial = target.with_name(f".{os.urandom(4).hex()}{SUFFIX}.part")
    try:
        with closing(_connect(partial, "nolock=1")) as database:
            database.executescript(_SCHEMA)
            stream = MafStream(maf)
            bad_row = _add_runs(database, stream, lambda: progress(stream.size, stamp[0]))
            if is_bgzf(start):
                database.executemany("INSERT INTO bgzf VALUES (?, ?)", bgzf_members(maf))
            about = (*stamp, checksum(maf), stream.sha256, bad_row)
            database.execute("INSERT INTO maf VALUES (?, ?, ?, ?, ?, ?)", about)
            database.commit()
        if _stamp(maf) != stamp:
            raise InputError(f"{maf} changed while it was being indexed")
        return partial.replace(target)
    except sqlite3.OperationalError as error:
        raise OSError(f"{target} cannot be written: {error}") from None
    finally:
        partial.unlink(missing_ok=True)


def _add_runs(database: sqlite3.Connection, stream: MafStream, advance: Callable[[], None]) -> int:
    """Returns the line of the first row whose size or strand is wrong, or 0."""
    ids: dict[bytes, int] = {}
    done = lines = bad_row = 0
    try:
        for chunk in stream:
            parsed = parse(np.frombuffer(chunk, np.uint8))
            numbers = np.array([ids.setdefault(name, len(ids)) for name in parsed.sources], int)
            runs = _runs(parsed, numbers, done, lines).tolist()
            database.executemany("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?)", runs)
            bad_row = bad_row or (parsed.first_unplaced and lines + parsed.first_unplaced)
            done, lines = done + len(chunk), lines + parsed.lines
            advance()
    except MafError as error:
        raise InputError.at(stream.name, lines + error.line, error.cause) from None
    if not ids:
        raise InputError(f"{stream.name}: no alignment blocks were found")
    database.executemany(
        "INSERT INTO sources SELECT :id, :name, coalesce(max(stop - start), 0) "
        "FROM runs WHERE source = :id",
        ({"id": number, "name": name} for name, number in ids.items()),
    )
    return bad_row


def _runs(parsed: Parsed, ids: Ints, first_byte: int, lines: int) -> Ints:
    blocks, places = parsed.blocks, parsed.block_places
    owner, rows = blocks.row_blocks, blocks.rows
    first = rows[blocks.first_row[owner]]
    lead = np.where(first["size"] > 0, ids[first["source"]], -1)
    source, start = ids[rows["source"]], rows["start"].astype(np.int64)
    page = (first_byte + places[owner, 0]) // PAGE
    order = np.lexsort((start, page, source))
    order = order[rows["kind"][order] <= UNPLACED]
    if not len(order):
        return np.empty((0, 7), np.int64)
    source, start, page, owner, lead = (x[order] for x in (source, start, page, owner, lead))
    stop = start + rows["size"][order]
    apart = (np.diff(source) != 0) | (np.diff(page) != 0) | (start[1:] - stop[:-1] > NEAR)
    heads = np.flatnonzero(np.append(True, apart))
    low, high = np.minimum.reduceat(owner, heads), np.maximum.reduceat(owner, heads)
    ends = np.append(places[1:, 0], len(blocks.text))
    same_lead = np.minimum.reduceat(lead, heads) == np.maximum.reduceat(lead, heads)
    columns = [
        source[heads],
        start[heads],
        np.maximum.reduceat(stop, heads),
        first_byte + places[low, 0],
        ends[high] - places[low, 0],
        lines + places[low, 1],
        np.where(same_lead, lead[heads], -1),
    ]
    return np.stack(columns, axis=1)


class MafIndex:
    """Raises InputError unless it describes the MAF as that is now. Close it after use."""

    def __init__(self, maf: Path, path: Path) -> None:
        self.maf, self.path = maf, path
        with self._damage():
            self._database = _connect(path, "immutable=1")
        try:
            self._check()
        except BaseException:
            self.close()
            raise

    def _check(self) -> None:
        if self._query("PRAGMA application_id") != [(APPLICATION_ID,)]:
            raise InputError(f"{self.path} is not an index that trackgen made")
        if self._query("PRAGMA user_version")[0][0] > FORMAT_VERSION:
            raise InputError(f"{self.path} was made by a later release of trackgen")
        with self._damage():
            [(*stamp, crc32, sha256, bad_row_line)] = self._query("SELECT * FROM maf")
        self.size: int = stamp[0]
        self.sha256: str = sha256
        self.bad_row_line: int = bad_row_line
        # A copy has other times but the same bytes. No edit leaves the change time as it was.
        now = _stamp(self.maf)
        self.touched = tuple(stamp) != now
        if self.touched and (self.size != now[0] or crc32 != checksum(self.maf)):
            raise InputError(f"{self.path} is stale: the alignment has changed since")

    def close(self) -> None:
        self._database.close()

    def _query(self, sql: str, *values: Any) -> list[Any]:
        with self._damage():
            return self._database.execute(sql, values).fetchall()

    @contextmanager
    def _damage(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, ValueError) as error:
            raise InputError(f"{self.path} is a damaged index ({error})") from None

    def names(self) -> list[bytes]:
        """Of all rows."""
        return [name for (name,) in self._query("SELECT name FROM sources ORDER BY id")]

    def find(
        self, wanted: Iterable[tuple[str, int, int]], skip_lead: Callable[[str], bool]
    ) -> list[Stretch]:
        """Sorted stretches that hold every row of these names that touches these ranges.

        Blocks may be left out if their first row has bases, and a name that `skip_lead` accepts.
        """
        found = set()
        for name, start, end in wanted:
            found.update(
                self._query(
                    "SELECT first_byte, first_byte + bytes, line, lead.name "
                    "FROM sources AS own CROSS JOIN runs ON source = own.id "
                    "LEFT JOIN sources AS lead ON lead.id = lead "
                    "WHERE own.name = ? AND start BETWEEN ? - own.longest AND ? AND stop >= ?",
                    *(name.encode(errors="surrogateescape"), start, end, start),
                )
            )
        leads = {run[3] for run in found if run[3]}
        skipped = {lead for lead in leads if skip_lead(row_name(lead))}
        stretches: list[Stretch] = []
        for start, end, line in sorted(run[:3] for run in found if run[3] not in skipped):
            if stretches and start < stretches[-1].end:
                stretches[-1] = stretches[-1]._replace(end=max(end, stretches[-1].end))
            else:
                stretches.append(Stretch(start, end, line))
        return stretches

    def read(self, start: int, end: int) -> bytes:
        """Part of the uncompressed text."""
        first = self._query(
            "SELECT * FROM bgzf WHERE text_byte <= ? ORDER BY text_byte DESC LIMIT 1", start
        )
        with self.maf.open("rb") as handle:
            if not first:
                handle.seek(start)
                return handle.read(end - start)
            [(text_byte, file_byte)] = first
            handle.seek(file_byte)
            return read_bgzf(handle, end - text_byte)[start - text_byte : end - text_byte]


def _connect(path: Path, option: str) -> sqlite3.Connection:
    """Without locks, which cluster file systems often lack."""
    return sqlite3.connect(f"{path.absolute().as_uri()}?{option}", uri=True)


def _stamp(path: Path) -> tuple[int, int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
