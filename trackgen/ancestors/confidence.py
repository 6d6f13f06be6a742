"""The chance that a base is wrong or was not there, and that an event did not happen.

A base's error has two hazards: its posterior error times a factor, and a hazard of its own for
having been misaligned. An event has one. The logarithm of each is a sum of weights, one for each
of the signs. calibration.json holds the weights, fitted to simulated histories (`make calibrate`).
"""

import json
from dataclasses import dataclass
from importlib.resources import files

import numpy as np

from trackgen.alignment.states import BASE
from trackgen.ancestors.bases import DOUBT_ERRORS
from trackgen.ancestors.signs import OF_BASES, OF_EVENTS, SHARED, Signs
from trackgen.jit import Bytes, Floats, Floats32, Ints32, kernel

MAX_PHRED = 60
EDGE = 4  # columns at each end of a segment, where a shifted gap does its harm
HAZARDS = {
    "factor": (*SHARED, *OF_BASES, "edge"),
    "misalignment": (*SHARED, *OF_BASES, "edge"),
    "event": (*SHARED, *OF_EVENTS),
}

_HALF_NOISY, _HALF_THREADED, _HALF_REFINED = 0.003, 0.1, 0.3
_FALSE_IF_NOISY, _FALSE_IF_REFINED = 0.12, 0.07  # `make accuracy` shows how well these hold
_DECIBELS = 10 / np.log(10)
_HEADROOM = 10  # levels of hazard above one, in decibels
_MOST_SHIFT = 16


def to_phred(hazard: Floats) -> Bytes:
    phred: Floats = np.rint(-10 * np.log10(-np.expm1(-hazard)))
    return phred.clip(0, MAX_PHRED).astype(np.uint8)


_LEVELS = 10 ** ((_HEADROOM - np.arange(_HEADROOM + MAX_PHRED + 10)) / 10)
_SHIFTED = 2 ** ((_MOST_SHIFT - 0.5 - np.arange(len(DOUBT_ERRORS) + 2 * _MOST_SHIFT)) / 3)
_COMBINED = to_phred(_LEVELS[:, None] + _SHIFTED)


@dataclass(frozen=True)
class Quality:
    """What a sample says of the alignment as a whole."""

    noise: float  # how often the aligner put unrelated bases in one column
    off_reference: float  # the share of columns in long stretches that the reference lacks
    masked: float  # the share of the root that is repeats
    realigned: float  # the share of columns that refinement made anew

    @property
    def _noisy(self) -> float:
        return self.noise / (self.noise + _HALF_NOISY)

    @property
    def _refined(self) -> float:
        return self.realigned / (self.realigned + _HALF_REFINED)

    @property
    def mix(self) -> Floats:
        """How much each set of weights counts. Projection drops what is most often misaligned."""
        noisy, threaded = self._noisy, self.off_reference / (self.off_reference + _HALF_THREADED)
        repeats = 4 * (min(self.masked, 0.6) - 0.35)
        return np.array([1, noisy, noisy * threaded, noisy * repeats, self._refined])

    @property
    def false_substitutions(self) -> float:
        """The share that are misaligned bases, however sure both ends of the branch are."""
        return max(_FALSE_IF_NOISY * self._noisy, _FALSE_IF_REFINED * self._refined)


@dataclass(frozen=True, eq=False)
class Calibration:
    weights: dict[str, Floats32]  # by hazard: [sign, bin], in decibels

    @classmethod
    def load(cls, quality: Quality) -> "Calibration":
        table = json.loads(files(__package__).joinpath("calibration.json").read_text())
        mix = quality.mix * _DECIBELS
        return cls(
            {
                hazard: np.array([mix @ table[hazard][sign] for sign in signs], np.float32)
                for hazard, signs in HAZARDS.items()
            }
        )

    def base_phred(self, signs: Signs, calls: Bytes, nodes: list[int]) -> Bytes:
        """By [node, core column], from every ancestor's calls."""
        core, out = signs.columns.core_segments, np.zeros((len(nodes), calls.shape[1]), np.uint8)
        edges = signs.columns.edges[core.start : core.stop + 1] - signs.columns.core.start
        both = self.weights["factor"], self.weights["misalignment"]
        shared = [_total(signs.shared, weights) for weights in both if nodes]
        for row, node in enumerate(nodes):
            own = signs.of_bases(node)
            factor, hazard = (
                (total + _total(own, weights[len(SHARED) :]))[core]
                for total, weights in zip(shared, both, strict=True)
            )
            state, called = signs.presence.state[node, core], calls[node - signs.tree.n_leaves]
            _fill(
                edges, state, called, factor, both[0][-1], hazard, both[1][-1], _COMBINED, out[row]
            )
        return out

    def event_phred(self, signs: Signs, nodes: list[int]) -> Bytes:
        """By [node, core segment], for the branch above each."""
        weights = self.weights["event"]
        out = np.zeros((len(nodes), len(signs.columns.fresh)), np.uint8)
        shared = _total(signs.shared, weights) if nodes else np.empty(0, np.float32)
        for row, branch in enumerate(nodes):
            at, own = signs.of_events(branch)
            decibels = shared[at] + _total(own, weights[len(SHARED) :])
            out[row, at] = to_phred(10 ** (decibels.astype(np.float64) / 10))
        return out[:, signs.columns.core_segments]


@kernel
def _total(signs: Bytes, weights: Floats32) -> Floats32:
    total = np.zeros(signs.shape[1], np.float32)
    for sign in range(len(signs)):
        bins, table = signs[sign], weights[sign]
        for i in range(len(total)):
            total[i] += table[bins[i]]
    return total


@kernel
def _fill(
    edges: Ints32,
    state: Bytes,
    calls: Bytes,
    factor: Floats32,
    factor_by_edge: Floats32,
    hazard: Floats32,
    hazard_by_edge: Floats32,
    combined: Bytes,
    out: Bytes,
) -> None:
    table, width = combined.reshape(-1), combined.shape[1]
    for segment in range(len(state)):
        if state[segment] != BASE:
            continue
        start, end = edges[segment], edges[segment + 1]
        for part in range(3 if end - start > 2 * EDGE else 1):
            at_edge = int(part != 1)
            level = min(
                max(_HEADROOM + 0.5 - hazard[segment] - hazard_by_edge[at_edge], 0),
                len(combined) - 1,
            )
            shift = min(
                max(_MOST_SHIFT + 0.5 - factor[segment] - factor_by_edge[at_edge], 0),
                2 * _MOST_SHIFT,
            )
            row = np.uint64(int(level) * width + int(shift))
            low = start if part == 0 else start + EDGE if part == 1 else end - EDGE
            high = (
                end
                if part == 2 or end - start <= 2 * EDGE
                else end - EDGE
                if part
                else start + EDGE
            )
            for i in range(np.uint64(max(low, 0)), np.uint64(max(min(high, len(out)), 0))):
                out[i] = table[row + np.uint64(calls[i] >> 2)]
