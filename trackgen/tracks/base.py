"""The one interface that every kind of track implements."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Stanza:
    """How browsers show one data file. Labels are raw text: `hub` shortens and escapes them."""

    name: str  # unique in its assembly; matches [A-Za-z][A-Za-z0-9_]*
    type: str  # trackDb's, such as "bigWig 0 60" or "bigBed 9 +"
    short_label: str
    long_label: str
    group: str  # a heading shared by related tracks, such as "Confidence"
    description: str  # plain text for the description page; blank lines separate paragraphs
    visibility: str = "hide"  # a wish: `hub` opens at most ten tracks, lowest priority first
    priority: float = 0
    settings: dict[str, str] = field(default_factory=dict)  # further trackDb lines
    companions: dict[str, str] = field(default_factory=dict)  # setting -> path in the hub


@dataclass(frozen=True)
class DataFile:
    """What index.json says of one file."""

    path: str  # relative to the hub folder
    kind: str  # the kind of track that made it, as `--tracks` names it
    format: str  # fasta, fai, 2bit, sizes, bigWig, bigBed, chain, tsv, ...
    assembly: str  # folder name of the assembly whose coordinates it uses; "" if none
    about: tuple[str, ...] = ()  # tree names: the ancestor shown, or a chain's from and to
    stanza: Stanza | None = None


@dataclass(frozen=True)
class Job:
    """Writes a file, or a few that belong together, on the coordinates of one node.

    `encode(start, end)` gives the compressed parts for a window of whole contigs, in linear
    coordinates; windows may run on different workers. `write(hub, parts)` gets all parts in
    order, copies them into place, and returns the files that it made, leaving out empty ones.
    Jobs and parts can be pickled.
    """

    node: int
    encode: Callable[[int, int], Iterable[Any]]
    write: Callable[[Path, Iterable[Any]], list[DataFile]]
    cost: float = 1  # time for each base, next to that of a bigWig; long jobs start first
