"""Fitting alone: from a MAF and a tree to a model that PHAST reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from trackgen.phylo.models import Model
from trackgen.phylo.tree import Tree
from trackgen.pipeline.executors import thread_count
from trackgen.pipeline.fitting import check_settings, fit_substitutions, sample_columns
from trackgen.pipeline.model_file import format_model
from trackgen.pipeline.options import Inputs, PathName, Progress, Report, Settings, no_progress
from trackgen.pipeline.read import read_alignment


@dataclass(frozen=True)
class Fitted:
    tree: Tree
    model: Model
    notes: list[str]

    @property
    def mod(self) -> str:
        """The text of a .mod file."""
        return format_model(self.tree, self.model)


def fit(
    alignments: PathName | Sequence[PathName],
    *,
    tree: PathName | None = None,
    reference: str | None = None,
    region: PathName | None = None,
    rename: PathName | None = None,
    outgroup: str | None = None,
    strict: bool = False,
    substitution_model: str = "HKY85",
    rate_categories: int = 1,
    threads: int | None = None,
    progress: Progress = no_progress,
) -> Fitted:
    """Fit the model that `build` would. Arguments are those of `trackgen fit`."""
    inputs = Inputs.of(alignments, tree, reference, None, outgroup, rename, region, None, strict)
    settings = Settings(substitution_model=substitution_model, rate_categories=rate_categories)
    check_settings(settings)
    report = Report()
    with TemporaryDirectory(prefix="trackgen-") as scratch:
        alignment = read_alignment(inputs, Path(scratch), thread_count(threads), progress, report)
        sample = sample_columns(alignment)
    return Fitted(*fit_substitutions(alignment.tree, sample, settings), report.notes)
