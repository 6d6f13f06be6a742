"""`trackgen evaluate`"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

if TYPE_CHECKING:
    from trackgen.simulate.scoring.evaluate import Evaluation, GeneEvaluation

_PLOT_FORMATS = (".png", ".svg", ".pdf")


def evaluate(
    hub: Annotated[Path, Argument(help="A folder made by `trackgen build`.")],
    truth: Annotated[
        Path | None,
        Option(help="A folder made by `trackgen simulate`, or a FASTA of the true ancestors."),
    ] = None,
    genes: Annotated[
        Path | None, Option(help="Genes of the reference, as GFF3, GTF, GFF or genePred.")
    ] = None,
    plot: Annotated[
        Path | None,
        Option(help="Draw predicted against observed error in this .png, .svg or .pdf file."),
    ] = None,
) -> None:
    """Score a hub against true ancestors, or by the damage in their genes."""
    if not truth and not genes:
        raise typer.BadParameter("give --truth, --genes or both")
    if plot and not (truth and plot.suffix.lower() in _PLOT_FORMATS):
        raise typer.BadParameter("--plot needs --truth, and a file ending in .png, .svg or .pdf")

    from trackgen.errors import InputError
    from trackgen.simulate.scoring import evaluate as scoring

    if truth:
        scores = scoring.evaluate(hub, truth)
        if scores.unscored:
            typer.echo(f"Not in the truth: {', '.join(scores.unscored)}", err=True)
        _print_bases(scores)
        _print_history(scores)
        if plot and not scores.calibration:
            raise InputError(f"{hub} has no confidence to plot: build it with that track")
        if plot and scores.calibration:
            scores.calibration.plot(plot)
    if genes:
        _print_genes(scoring.evaluate_genes(hub, genes))


def _print_bases(scores: "Evaluation") -> None:
    rows: list[Sequence[object]] = []
    for name, score in scores.ancestors.items():
        parts = (score.errors, score.in_repeats, score.outside_repeats)
        shares = (_percent(count, part.true) for part in parts for count in (part.wrong, *part[1:]))
        rows.append((name, score.errors.true, *shares))
    kinds = ("missing", "added", "mismatched")
    _table(
        f"Wrong bases, in percent of the true ones. The mean leaves out the root, {scores.root}.",
        ("ancestor", "bases", "error", *kinds),
        [*(row[:6] for row in rows), ("mean", "", f"{scores.mean_error:.2f}", "", "", "")],
    )
    _table(
        "The same in repeats, and outside them.",
        ("ancestor", "in repeats", *kinds, "outside", *kinds),
        [(row[0], *row[6:]) for row in rows],
    )
    runs = ((name, score.error_free_runs) for name, score in scores.ancestors.items())
    _table(
        "Lengths of error-free runs. Half of the right bases lie in runs of N50 or more.",
        ("ancestor", "mean", "N50", "longest"),
        [(name, round(run.mean), run.n50, run.longest) for name, run in runs],
    )
    if calibration := scores.calibration:
        _table(
            "Calibration: the error that confidence predicts and the error observed, in percent.",
            ("band", "share of bases", "predicted", "observed"),
            [
                (
                    label,
                    _percent(bases, calibration.bases.sum()),
                    *(f"{100 * r:.3f}" for r in rates),
                )
                for label, bases, *rates in calibration.bands()
            ],
        )


def _print_history(scores: "Evaluation") -> None:
    if scores.indels:
        totals = ((kind, scores.indel_total(kind)) for kind in ("insertion", "deletion", None))
        _table(
            "Events with the right branch, type, length and place. Shares are in percent.",
            ("type", "true", "inferred", "right", "precision", "recall"),
            [
                (kind or "all", *n, _percent(n.right, n.inferred), _percent(n.right, n.true))
                for kind, n in totals
            ],
        )
    joins = {name: score.adjacencies for name, score in scores.ancestors.items()}
    if any(n.true or n.false for n in joins.values()):
        _table(
            "Adjacencies between synteny blocks.",
            ("ancestor", "true", "right", "false", "blocks not found", "percent right"),
            [
                (name, *n, _percent(n.right, n.true))
                for name, n in [*joins.items(), ("all but the root", scores.adjacencies)]
            ],
        )


def _print_genes(scores: "GeneEvaluation") -> None:
    for unit, found in (("transcripts", scores.transcripts), ("exons", scores.exons)):
        _table(
            f"Damage to coding {unit}: {found.aligned:,} are aligned, and {found.intact:,} of "
            "those intact in every species.",
            ("ancestor", "codons", "stops", "frameshifts"),
            [(name, *damage) for name, damage in found.ancestors.items()],
        )


def _percent(part: float, whole: float) -> str:
    return f"{100 * part / whole:.2f}" if whole else "-"


def _table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [list(map(str, row)) for row in (header, *rows)]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    lines = (
        "  ".join([name.ljust(first), *map(str.rjust, rest, widths)]).rstrip()
        for name, *rest in cells
    )
    typer.echo("\n".join([title, *lines, ""]))
