"""Each method's error and calibration, on simulated histories."""

import shutil
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from tests.benchmarks.accuracy import sets
from tests.benchmarks.accuracy.cases import (
    ALIGNMENTS,
    METHODS,
    error_cell,
    independent_cases,
    own_cases,
    pooled,
    score,
)
from tests.benchmarks.accuracy.page import FIGURES, write_table
from tests.benchmarks.accuracy.prequel import prequel_errors
from trackgen.simulate.scoring.events import Matches

GOALS = {
    "default": ("1.6 / 1.9", "5.4 / 6.0", "10.3 / 11.2"),
    "--genomes": ("no worse than default", "3.0 / 3.5", "4.0 / 5.0"),
}
RATED = [(each, "default") for each in ALIGNMENTS] + [
    (each, "--genomes") for each in ALIGNMENTS[1:]
]
TOLERANCE = 1.5
FEWEST_ERRORS = 20  # expected or seen; with fewer, a ratio is mostly chance


def independent(folder):
    cases = partial(independent_cases, folder)
    _write_errors("independent", cases, GOALS)
    _write_calibration("independent-calibration", _conditions("20 mammals", cases, RATED), "bases")


def simulated():
    cases = partial(own_cases, sets.mammals())
    _write_errors("simulated", cases, {})
    rows = [
        [alignment, _label(method), *_event_cells(cases(alignment), method)]
        for alignment in ALIGNMENTS
        for method in METHODS
    ]
    write_table("events", ["Alignment", "Method", "Insertions", "Deletions"], rows)
    _calibration()


def _calibration():
    threaded = [each for each in RATED if each[0] != "projected"]
    conditions = {
        **_conditions("20 mammals", partial(own_cases, sets.mammals()), RATED),
        **_conditions("10 species", partial(own_cases, [sets.random_ten()]), threaded),
        **_conditions("4 apes", partial(own_cases, [sets.apes_true()]), threaded[:1]),
        **_conditions("4 apes", partial(own_cases, [sets.apes_aligned()]), threaded[1:]),
    }
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    for axes, kind in zip(figure.subplots(1, 3), ("bases", "indels", "substitutions"), strict=True):
        _write_calibration(f"calibration-{kind}", conditions, kind)
        _plot(axes, conditions, kind)
    figure.axes[0].set_ylabel("Observed error rate")
    legend = figure.axes[0].get_legend_handles_labels()
    figure.legend(*legend, loc="outside lower center", ncols=4, frameon=False, fontsize=8)
    figure.savefig(FIGURES / "calibration.png", dpi=90)


def _label(method):
    return f"`{method}`" if method.startswith("-") else method


def _write_errors(name, cases, goals):
    rows = []
    for method in METHODS:
        errors = ([score(case, method).errors for case in cases(each)] for each in ALIGNMENTS)
        rows.append([_label(method), *map(error_cell, errors)])
        if method in goals:
            rows.append(["*its goal*", *(f"*{goal}*" for goal in goals[method])])
    if shutil.which("prequel"):
        rows.append(["prequel", *(error_cell(map(prequel_errors, cases(a))) for a in ALIGNMENTS)])
    write_table(name, ["Method", "True", "TBA", "Projected"], rows)


def _event_cells(cases, method):
    for kind in ("insertion", "deletion"):
        matches = Matches(*sum(score(case, method).indels[kind] for case in cases))
        yield f"{100 * matches.precision:.1f} / {100 * matches.recall:.1f}"


def _conditions(tree, cases, rated):
    return {
        (tree, alignment, method): [score(case, method) for case in cases(alignment)]
        for alignment, method in rated
    }


def _write_calibration(name, conditions, kind):
    labels, rows = ["Q0-9", "Q10-19", "Q20+"], []
    for (tree, alignment, method), scores in conditions.items():
        bands = pooled([each.calibration[kind] for each in scores]).bands()
        cells = {band.label: _band_cell(band) for band in bands}
        rows.append([tree, alignment, _label(method), *(cells.get(each, "") for each in labels)])
    write_table(name, ["Tree", "Alignment", "Method", *labels], rows)


def _countable(band):
    return band.bases * max(band.predicted, band.observed) >= FEWEST_ERRORS


def _band_cell(band):
    if not _countable(band):
        return "too few"
    cell = f"{100 * band.predicted:#.3g} / {100 * band.observed:#.3g}"
    return cell if 1 / TOLERANCE <= band.observed / band.predicted <= TOLERANCE else f"**{cell}**"


def _plot(axes, conditions, kind):
    colours = {"20 mammals": "#0072b2", "10 species": "#009e73", "4 apes": "#d55e00"}
    markers = dict(zip(ALIGNMENTS, "os^", strict=True))
    lowest = 1
    for (tree, alignment, method), scores in conditions.items():
        bands = pooled([each.calibration[kind] for each in scores]).bands(range(0, 60, 5))
        points = [(b.predicted, b.observed) for b in bands if _countable(b) and b.observed]
        points = np.reshape(points, (-1, 2))
        lowest = points.min(initial=lowest)
        axes.loglog(
            *points.T,
            markers[alignment],
            color=colours[tree],
            markersize=5,
            fillstyle="full" if method == "default" else "none",
            label=f"{tree}, {alignment}, {method}",
        )
    ends = [lowest / 2, 1]
    low, high = ([end * factor for end in ends] for factor in (1 / TOLERANCE, TOLERANCE))
    axes.fill_between(ends, low, high, color="0.88", zorder=0)
    axes.set(xlim=ends, ylim=ends, title=kind.capitalize(), xlabel="Predicted error rate")
