"""What a user asks of a build."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

PathName = str | PathLike[str]

# Told the stage, and how much of its work is done out of how much (0 if that is not known).
Progress = Callable[[str, int, int], None]


def no_progress(stage: str, done: int, total: int) -> None:
    pass


@dataclass(frozen=True)
class Inputs:
    """What to read."""

    alignments: Sequence[Path]
    tree: Path | None = None
    reference: str | None = None
    model: Path | None = None
    outgroup: str | None = None
    rename: Path | None = None
    region: str | None = None
    genomes: Path | None = None
    strict: bool = False


@dataclass(frozen=True)
class Settings:
    """How to reconstruct, and what to keep."""

    ancestors: Sequence[str] = ("lineage",)
    tracks: Sequence[str] | None = None
    indels: str = "probabilistic"
    substitution_model: str = "HKY85"
    rate_categories: int = 1
    cpg: float | None = None
    shard_width: int | None = None


@dataclass
class Report:
    """What a user should be told of the inputs."""

    files: list[tuple[str, str, int, str]] = field(default_factory=list)  # role, name, size, sha256
    notes: list[str] = field(default_factory=list)
    skipped: dict[str, int] = field(default_factory=dict)
