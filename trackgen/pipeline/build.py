"""The whole job: from a MAF and a tree to a hub."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from trackgen import __version__
from trackgen.ancestors.method import Method
from trackgen.ancestors.reconstruction import Reconstruction
from trackgen.hub.index import Genome, Index, Skipped
from trackgen.pipeline.branches import write_branches
from trackgen.pipeline.executors import open_executor, thread_count
from trackgen.pipeline.fitting import check_settings
from trackgen.pipeline.folder import staged
from trackgen.pipeline.model_file import format_model
from trackgen.pipeline.options import (
    SKIPPED,
    Inputs,
    PathName,
    Progress,
    Report,
    Settings,
    as_names,
    no_progress,
)
from trackgen.pipeline.publish import publish
from trackgen.pipeline.read import read_alignment
from trackgen.pipeline.reconstruct import merge_shards, plan, run_shards
from trackgen.pipeline.refine import REFINED, refine_alignment
from trackgen.tracks import choose_kinds
from trackgen.tracks.base import DataFile
from trackgen.trees import format_tree


@dataclass(frozen=True)
class Built:
    folder: Path
    index: Index
    notes: list[str]  # on the inputs, for the user to read


def build(
    alignments: PathName | Sequence[PathName],
    output: PathName,
    *,
    tree: PathName | None = None,
    reference: str | None = None,
    ancestors: str | Sequence[str] = "lineage",
    model: PathName | None = None,
    tracks: str | Sequence[str] | None = None,
    region: PathName | None = None,
    genomes: PathName | None = None,
    refine: bool | None = None,
    clusters: PathName | Sequence[PathName] | None = None,
    rename: PathName | None = None,
    outgroup: str | None = None,
    strict: bool = False,
    indels: str = "probabilistic",
    order: str = "inferred",
    substitution_model: str = "HKY85",
    rate_categories: int = 1,
    cpg: float | None = None,
    shard_width: int | None = None,
    force: bool = False,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Built:
    """Reconstruct ancestors and write them as a hub. Arguments are those of `trackgen build`.

    Raises InputError for bad input, and then leaves `output` as it was.
    """
    inputs = Inputs.of(
        alignments, tree, reference, model, outgroup, rename, region, genomes, strict
    )
    kinds = choose_kinds(None if tracks is None else as_names(tracks))
    settings = Settings(
        as_names(ancestors),
        kinds,
        indels,
        substitution_model,
        rate_categories,
        cpg,
        shard_width,
        order,
        genomes is not None if refine is None else refine,
    )
    check_settings(settings)
    threads, report = thread_count(threads), Report()
    with (
        staged(Path(output), force, inputs.files) as work,
        open_executor(threads, scheduler, work.scratch) as executor,
    ):
        alignment = read_alignment(inputs, work.scratch, threads, progress, report)
        alignment, report.refined = refine_alignment(
            alignment, inputs, settings, executor, progress
        )
        if clusters:
            from trackgen.pipeline.cluster.splice import plan_with_clusters

            planned = plan_with_clusters(alignment, settings, clusters, report)
        else:
            planned = plan(alignment, settings)
        options = _options(inputs, settings, planned.method)
        job: dict[str, Any] = {
            "version": __version__,
            "inputs": [(i.role, i.sha256) for i in report.files] + [report.stamps],
            "tree": format_tree(planned.method.tree),  # it may have come through a pipe
        }
        job |= {"reference": planned.alignment.reference, "intervals": report.intervals, **options}
        shards = run_shards(planned, work.shards(job), executor, progress)
        reconstruction = merge_shards(planned, shards)
        report.skipped["empty_ancestors"] = len(planned.chosen) - len(reconstruction.chosen)

        done = 0.0

        def advance(share: float) -> None:
            nonlocal done
            done += share
            progress("Writing tracks", round(1000 * done), 1000)

        files = publish(reconstruction, kinds, work.hub, executor, advance)
        write_branches(work.hub / "branches.tsv", reconstruction)
        files += _write_model(work.hub, planned.method)
        index = work.finish(_index(reconstruction, options, report), files)
    return Built(Path(output), index, report.notes)


def _options(inputs: Inputs, settings: Settings, method: Method) -> dict[str, Any]:
    """Those that decide the result. Threads and engine do not."""
    region = inputs.region and (Path(inputs.region).name if "/" in inputs.region else inputs.region)
    given = {"region": region, "outgroup": inputs.outgroup, "strict": inputs.strict}
    return given | asdict(settings) | {"cpg": method.cpg, "substitution_model": method.model.name}


def _write_model(hub: Path, method: Method) -> list[DataFile]:
    (hub / "tree.nwk").write_text(format_tree(method.tree) + "\n", "utf-8")
    (hub / "model.mod").write_text(format_model(method.tree, method.model), "utf-8")
    formats = {"tree.nwk": "newick", "model.mod": "mod", "branches.tsv": "tsv"}
    return [DataFile(path, "summary", format, "") for path, format in formats.items()]


def _index(reconstruction: Reconstruction, options: dict[str, Any], report: Report) -> Index:
    reference = reconstruction.assembly(reconstruction.reference)
    ancestors = [Genome.of(reconstruction.assembly(n), "ancestor") for n in reconstruction.chosen]
    return Index(
        inputs=report.files,
        options=options,
        tree=format_tree(reconstruction.tree),
        reference=reference.name,
        assemblies=[Genome.of(reference, "reference"), *ancestors],
        skipped=_described(report.skipped, SKIPPED),
        refined=_described(report.refined, REFINED),
    )


def _described(counts: Counter[str], sentences: dict[str, str]) -> dict[str, Skipped]:
    return {name: Skipped(counts[name], text) for name, text in sentences.items() if counts[name]}
