"""What kinds of track share: a job whose encoder feeds several files in one pass."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from importlib.resources import files
from pathlib import Path
from typing import IO, Any, Protocol

from trackgen.alignment.assembly import Assembly
from trackgen.ancestors.history import Stretches
from trackgen.formats.bbi import BbiWriter, Contigs, WigValues
from trackgen.jit import Ints
from trackgen.tracks.base import DataFile, Job, Stanza

Parts = Iterator[tuple[str, Any]]  # each with the key of the output that it belongs to


class Writer(Protocol):
    def add(self, part: Any) -> None: ...
    def finish(self) -> bool:
        """Whether there is a file."""


class PlainWriter(ExitStack):
    """For formats whose parts are just the next bytes."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        self._out: IO[bytes] | None = None

    def add(self, part: Any) -> None:
        self._out = self._out or self.enter_context(self._path.open("wb"))
        self._out.write(part)

    def finish(self) -> bool:
        return self._out is not None


@dataclass(frozen=True)
class Output:
    file: DataFile
    open: Callable[[Path], AbstractContextManager[Writer]] = PlainWriter


def job(
    node: int, encode: Callable[[int, int], Parts], outputs: Mapping[str, Output], cost: float = 1
) -> Job:
    return Job(node, encode, partial(_write, outputs), cost)


def _write(
    outputs: Mapping[str, Output], hub: Path, parts: Iterable[tuple[str, Any]]
) -> list[DataFile]:
    with ExitStack() as stack:
        writers = {}
        for key, output in outputs.items():
            path = hub / output.file.path
            path.parent.mkdir(parents=True, exist_ok=True)
            writers[key] = stack.enter_context(output.open(path))
        for key, part in parts:
            writers[key].add(part)
        written = [outputs[key].file for key, writer in writers.items() if writer.finish()]
    empty = {output.file.path for output in outputs.values()} - {file.path for file in written}
    return [_without_companions(file, empty) for file in written]


def _without_companions(file: DataFile, empty: set[str]) -> DataFile:
    """A file with no rows is not written, so no stanza may name it."""
    if not file.stanza:
        return file
    kept = {setting: path for setting, path in file.stanza.companions.items() if path not in empty}
    return replace(file, stanza=replace(file.stanza, companions=kept))


def bbi_output(
    assembly: Assembly,
    name: str,
    kind: str,
    about: tuple[str, ...] = (),
    stanza: Stanza | None = None,
    schema: str = "",
) -> Output:
    """A file in the assembly's folder: a bigBed if it has an autoSql `schema`, else a bigWig."""
    form = "bigBed" if schema else "bigWig"
    file = DataFile(f"{assembly.folder}/{name}", kind, form, assembly.folder, about, stanza)
    return Output(file, partial(_open_bbi, assembly, schema))


def _open_bbi(assembly: Assembly, schema: str, path: Path) -> BbiWriter:
    return BbiWriter(path, bbi_contigs(assembly), schema)


@lru_cache(maxsize=64)
def bbi_contigs(assembly: Assembly) -> Contigs:
    return Contigs(assembly.contigs, assembly.sizes)


@cache
def autosql(name: str) -> str:
    return (files("trackgen") / "templates" / "autosql" / f"{name}.as").read_text("utf-8")


def on_contigs(assembly: Assembly, start: Ints, end: Ints) -> tuple[Ints, Ints, Ints]:
    """Linear intervals as contig, start and end."""
    contig, low = assembly.local(start)
    return contig, low, low + (end - start)


def wig_values(assembly: Assembly, stretches: Stretches) -> WigValues:
    return WigValues(*on_contigs(assembly, stretches.start, stretches.end), stretches.values)
