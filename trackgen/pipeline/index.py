"""Indexing a MAF, and reading only what a region needs of an indexed one."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from trackgen.errors import InputError
from trackgen.formats.maf_index import MafIndex, Stretch, index_path, write_index
from trackgen.formats.maf_stream import CHUNK
from trackgen.pipeline.options import PathName, Progress, no_progress


def index(alignment: PathName, *, progress: Progress = no_progress) -> Path:
    """Index a plain or BGZF MAF, so that a build of a region reads only that region.

    Returns the path of the index, which is beside the MAF.
    """
    return write_index(Path(alignment), partial(progress, "Indexing"))


def open_index(maf: Path, notes: list[str]) -> MafIndex | None:
    """None if the MAF has no index that can be trusted."""
    places = [index_path(maf), index_path(maf.resolve())] if maf.is_file() else []
    path = next((path for path in places if path.exists()), None)
    if not path:
        return None
    try:
        found = MafIndex(maf, path)
    except InputError as error:
        notes.append(f"{error}. The whole file was read; run `trackgen index` again.")
        return None
    if found.touched:
        notes.append(
            f"{maf} was copied or touched since it was indexed, so all of it was checked. "
            "Run `trackgen index` again to save that time."
        )
    return found


class Excerpts:
    """Chunks of an indexed MAF, like a MafStream's. No block is given twice."""

    def __init__(self, found: MafIndex) -> None:
        self.index, self.name = found, str(found.maf)
        self.size, self.sha256 = found.size, found.sha256
        self._given: list[Stretch] = []
        self._waiting: list[Stretch] = []
        self._lines: list[tuple[int, int]] = []  # of each stretch, among the chunks and in the file

    def select(
        self, wanted: Iterable[tuple[str, int, int]], skip_lead: Callable[[str], bool]
    ) -> None:
        """What the next pass gives; see `MafIndex.find`."""
        self._given = sorted(self._given + self._waiting)
        self._waiting = []
        for start, end, line in self.index.find(wanted, skip_lead):
            at = bisect_right(self._given, start, key=lambda given: given.end)
            while at < len(self._given) and (given := self._given[at]).start < end:
                if start < given.start:
                    self._waiting.append(Stretch(start, given.start, line))
                line = given.line + self.index.read(given.start, given.end).count(b"\n")
                start, at = given.end, at + 1
            if start < end:
                self._waiting.append(Stretch(start, end, line))

    def __iter__(self) -> Iterator[bytearray]:
        chunk, lines, self._lines = bytearray(), 1, []
        for start, end, line in self._waiting:
            text = self.index.read(start, end)
            self._lines.append((lines, line))
            lines += text.count(b"\n")
            chunk += text
            if len(chunk) >= CHUNK:
                yield chunk
                chunk = bytearray()
        yield chunk

    def line_in_file(self, line: int) -> int:
        among, in_file = self._lines[bisect_right(self._lines, line, key=lambda at: at[0]) - 1]
        return in_file + line - among
