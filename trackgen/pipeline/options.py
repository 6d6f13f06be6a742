"""What a user asks of a build."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from os import PathLike, fspath
from pathlib import Path

from trackgen.alignment.regions import Interval
from trackgen.hub.index import Input

PathName = str | PathLike[str]

# Told the stage, and how much of its work is done out of how much (0 if that is not known).
Progress = Callable[[str, int, int], None]


def no_progress(stage: str, done: int, total: int) -> None:
    pass


def as_names(names: str | Sequence[str]) -> list[str]:
    """From a list, or from one string with commas."""
    return [name.strip() for name in names.split(",")] if isinstance(names, str) else list(names)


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

    @property
    def files(self) -> list[Path]:
        named = [self.tree, self.model, self.rename, self.region]
        return [*self.alignments, *(Path(name) for name in named if name)]

    @classmethod
    def of(
        cls,
        alignments: PathName | Sequence[PathName],
        tree: PathName | None,
        reference: str | None,
        model: PathName | None,
        outgroup: str | None,
        rename: PathName | None,
        region: PathName | None,
        genomes: PathName | None,
        strict: bool,
    ) -> "Inputs":
        def path(name: PathName | None) -> Path | None:
            return None if name is None else Path(name)

        several = [alignments] if isinstance(alignments, str | PathLike) else alignments
        paths, where = [Path(name) for name in several], None if region is None else fspath(region)
        return cls(
            paths, path(tree), reference, path(model), outgroup, path(rename), where,
            path(genomes), strict,
        )  # fmt: skip


@dataclass(frozen=True)
class Settings:
    """How to reconstruct, and what to keep."""

    ancestors: Sequence[str] = ("lineage",)
    tracks: Sequence[str] = ("fasta",)
    indels: str = "probabilistic"
    substitution_model: str = "HKY85"
    rate_categories: int = 1
    cpg: float | None = None
    shard_width: int | None = None
    order: str = "inferred"
    refine: bool = False


@dataclass
class Report:
    """What a user should be told of the inputs."""

    files: list[Input] = field(default_factory=list)
    intervals: list[Interval] = field(default_factory=list)  # of the region
    stamps: list[int] = field(default_factory=list)  # times of the files that have no checksum
    notes: list[str] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)  # by the names in SKIPPED
    refined: Counter[str] = field(default_factory=Counter)


SKIPPED = {
    "species_without_data": "species in the tree have no sequence, and were pruned.",
    "ancestor_rows": "rows are another program's ancestors, and were not used as evidence.",
    "ignored_rows": "rows are of species that --rename leaves out.",
    "empty_blocks": "blocks have no row of a species, and were left out.",
    "rows_without_coordinates": "rows have a wrong size or strand '?'. Their bases were used, "
    "but they are in no chain.",
    "merged_rows": "rows complement another of their species in a block, and were merged with it.",
    "paralogous_rows": "rows are further copies of a species in a block. The syntenic copy was "
    "kept, or else the most similar.",
    "overlapping_bases": "bases of the reference were in several blocks, and were used once.",
    "repeated_blocks": "blocks lack the reference and repeat another exactly, and were left out.",
    "unplaced_blocks": "blocks lack the reference and have no neighbour to place them by, and "
    "were left out.",
    "empty_ancestors": "chosen ancestors have no called base, and are not in the hub.",
}
