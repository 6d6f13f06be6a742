"""Reads a MAF, however it is compressed, in chunks of whole blocks."""

import hashlib
import io
import lzma
import re
import sys
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any

from isal import isal_zlib
from xopen import xopen

from trackgen.errors import InputError
from trackgen.formats.bgzf import END_MARKER, is_bgzf
from trackgen.formats.maf import MAX_ROWS, MAX_WIDTH, MafError

if sys.version_info >= (3, 14):
    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError

CHUNK = 4 << 20
MAX_LINE = MAX_WIDTH + 10_000
MAX_BLOCK = 4 << 30
MAX_BLOCK_LINES = 4 * MAX_ROWS  # a row may have an i and a q line
STDIN = Path("-")

DAMAGE: Any = (
    EOFError,
    OSError,
    zlib.error,
    isal_zlib.error,
    lzma.LZMAError,
    ZstdError,
)
_BLOCK_START = re.compile(rb"\n[ \t]{0,100}a\s")
_HEADER_TREE = re.compile(rb"^ *# *(?:hal|(tba|roast)\.v\S*(?: +[^\s(]+)*) +(\(.*)", re.MULTILINE)
_MIX_UPS = {
    rb"\A\x89HDF": "a HAL file; export it with cactus-hal2maf or hal2maf",
    rb"\A(\xeb\xf2\x89\x87|\x87\x89\xf2\xeb)": "a bigMaf file; convert it with bigMafToMaf",
    rb"(?m)^Hugo_Symbol\t": "a mutation annotation file; trackgen needs a multiple alignment (MAF)",
    rb"\A#taf": "a TAF file; convert it with `taffy view --maf`",
    rb"\A>": "FASTA, not a MAF alignment; align the sequences first",
    rb"\A[^\n]*\r[as][ \t\r]": "text whose lines end in CR alone; save it with LF or CRLF",
    rb"\A(\xff\xfe|\xfe\xff)": "UTF-16 text; save it as UTF-8 or ASCII",
}


class _Checksummed(io.RawIOBase):
    """Hashes bytes as they pass, since a pipe cannot be read twice."""

    def __init__(self, source: Any) -> None:
        self.source, self.digest, self.size = source, hashlib.sha256(), 0
        self.head = self.tail = b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self.source.readinto(buffer)
        passed, kept = memoryview(buffer)[:count], len(END_MARKER)
        self.digest.update(passed)
        self.head = (self.head + passed[:kept])[:kept]
        self.tail = (self.tail + passed[-kept:])[-kept:]
        self.size += count
        return count


class MafStream:
    """`size` and `sha256` describe the stored bytes read so far."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = "standard input" if path == STDIN else str(path)
        self._raw = _Checksummed(None)

    @property
    def size(self) -> int:
        return self._raw.size

    @property
    def sha256(self) -> str:
        return self._raw.digest.hexdigest()

    def __iter__(self) -> Iterator[bytearray]:
        with nullcontext(sys.stdin.buffer) if self.path == STDIN else self.path.open("rb") as raw:
            self._raw = _Checksummed(raw)
            with xopen(io.BufferedReader(self._raw), "rb", threads=0) as text:
                yield from self._chunks(text)

    def line_in_file(self, line: int) -> int:
        return line

    def _chunks(self, text: IO[bytes]) -> Iterator[bytearray]:
        chunk, line_start, lines, first = bytearray(), 0, 0, True
        while True:
            old = len(chunk)
            try:
                chunk += text.read(CHUNK)
            except DAMAGE as error:
                raise _fault(chunk, f"the file is cut off or damaged ({error})") from error
            if len(chunk) == old:
                # bgzip ends its members at line ends, so the text alone would not show this.
                if is_bgzf(self._raw.head) and self._raw.tail != END_MARKER:
                    raise _fault(chunk, "the file is cut off: it lacks BGZF's end marker")
                yield chunk
                return
            if first and chunk.startswith(BOM_UTF8):
                chunk[:3] = b"   "  # an index counts these bytes
            if first:
                self._refuse_other_formats(chunk)
                first = False
            if cut := _last_block_start(chunk, old):
                whole, chunk, line_start, lines = chunk, chunk[cut:], 0, 0
                del whole[cut:]
                yield whole
            elif (lines := lines + chunk.count(b"\n", old)) > MAX_BLOCK_LINES:
                raise MafError(1, f"a block is over the limit of {MAX_ROWS:,} rows")
            line_start = max(line_start, chunk.rfind(b"\n", max(len(chunk) - CHUNK, 0)))
            if len(chunk) - line_start > MAX_LINE:
                raise _fault(chunk, f"a line is over the limit of {MAX_WIDTH:,} columns")
            if len(chunk) > MAX_BLOCK:
                raise MafError(1, f"a block is over the limit of {MAX_BLOCK >> 30} GiB")
            if line_start > 0 and not _BLOCK_START.match(b"\n" + chunk[:256]):
                # No block has begun: let the parser refuse what is not a MAF, and soon.
                yield chunk[: line_start + 1]
                chunk, line_start, lines = chunk[line_start + 1 :], 0, 0

    def _refuse_other_formats(self, chunk: bytearray) -> None:
        for pattern, what in _MIX_UPS.items():
            if re.search(pattern, chunk[: 1 << 16]):
                raise InputError(f"{self.name} is {what}")


def _fault(unfinished: bytearray, cause: str) -> MafError:
    """Its line counts from the end of the last whole chunk."""
    return MafError(unfinished.count(b"\n") + 1, cause)


def _last_block_start(chunk: bytearray, old: int) -> int:
    """Or 0 if there is none. The first `old` bytes have been searched."""
    reach, limit = 1 << 14, max(old - 128, 0)
    while True:
        start = max(len(chunk) - reach, limit)
        starts = [match.start() + 1 for match in _BLOCK_START.finditer(chunk, start)]
        if starts or start == limit:
            return starts[-1] if starts else 0
        reach *= 8


def header_tree(chunk: bytearray) -> tuple[str, int] | None:
    """The Newick tree that Cactus or TBA wrote ahead of the first block, and its line."""
    first_block = _BLOCK_START.search(chunk)
    found = _HEADER_TREE.search(chunk, 0, first_block.start() if first_block else len(chunk))
    if not found:
        return None
    text = found[2].decode(errors="replace")
    if found[1]:  # TBA parts names by spaces, and lists its input files after the tree
        text = re.sub(
            r"(?<=[^\s(])\s+(?=[^\s)])|(?<=[^\s(])(?=\()", ",", text[: text.rfind(")") + 1]
        )
    return text, chunk.count(b"\n", 0, found.start()) + 1
