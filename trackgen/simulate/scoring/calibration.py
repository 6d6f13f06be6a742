"""Whether confidence means what it says: predicted against observed error, by Phred value."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from trackgen.jit import Bools, Bytes, Ints

TOP = 60


class Band(NamedTuple):
    label: str
    bases: int
    predicted: float  # rate of error
    observed: float


@dataclass(frozen=True)
class Calibration:
    """Counts by Phred value."""

    bases: Ints
    wrong: Ints

    @classmethod
    def of(cls, phred: Bytes, wrong: Bools) -> "Calibration":
        return cls(*(np.bincount(some, minlength=TOP + 1) for some in (phred, phred[wrong])))

    def __add__(self, other: "Calibration") -> "Calibration":
        return Calibration(self.bases + other.bases, self.wrong + other.wrong)

    def bands(self, starts: Sequence[int] = (0, 10, 20)) -> list[Band]:
        """Those that hold any base."""
        expected = self.bases * 10 ** (-np.arange(TOP + 1) / 10)
        bands = []
        for low, high in pairwise([*starts, TOP + 1]):
            if bases := int(self.bases[low:high].sum()):
                label = f"Q{low}+" if high > TOP else f"Q{low}-{high - 1}"
                rates = (float(errors[low:high].sum() / bases) for errors in (expected, self.wrong))
                bands.append(Band(label, bases, *rates))
        return bands

    def plot(self, path: Path) -> None:
        """In the format that the file's ending names."""
        from matplotlib.figure import Figure

        bands = [band for band in self.bands(range(0, TOP, 5)) if band.observed]
        figure = Figure(figsize=(5, 5), layout="constrained")
        axes = figure.subplots()
        lowest = min((min(band.predicted, band.observed) for band in bands), default=0.01) / 2
        line = np.array([lowest, 1])
        axes.fill_between(line, line / 1.5, line * 1.5, color="0.9", label="within a factor of 1.5")
        axes.loglog(line, line, color="0.5", linewidth=1)
        axes.plot([b.predicted for b in bands], [b.observed for b in bands], "o", color="#0072b2")
        for band in bands:
            point = band.predicted, band.observed
            axes.annotate(band.label, point, (6, -8), textcoords="offset points", fontsize=8)
        axes.set(xlim=line, ylim=line, xlabel="Predicted error rate", ylabel="Observed error rate")
        axes.legend(loc="lower right", frameon=False)
        figure.savefig(path, dpi=150)
