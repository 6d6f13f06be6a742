"""The one interface of every format: a request goes in, and the file's bytes come out."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from trackgen.hub.reader.events import Kinds
from trackgen.hub.reader.selection import Selection
from trackgen.hub.reader.source import Source

Text = Iterator[Any]  # bytes, or arrays of them


@dataclass(frozen=True)
class Request:
    source: Source
    selection: Selection
    min_confidence: int
    events: Kinds


Writer = Callable[[Request], Text]
