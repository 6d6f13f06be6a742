"""What a simulation is told, and the processes of Blanchette et al. 2004 that follow from it."""

from dataclasses import dataclass

import numpy as np

from trackgen.errors import InputError
from trackgen.jit import Bytes, Floats, Ints

# Bits 1 and 2 of a letter, in either case, give its place in this order.
LETTERS = np.frombuffer(b"ACTG", np.uint8)
FREQUENCIES = np.array([0.3, 0.2, 0.3, 0.2])
TRANSITIONS_PER_TRANSVERSION = 2.0

# Events per site for each substitution per site.
DELETION_RATE = 0.056
INSERTION_RATE = DELETION_RATE / 2

BURN_IN = 0.5  # about the distance from human to mouse


@dataclass(frozen=True)
class Protocol:
    """The defaults are the paper's."""

    length: int = 50_000  # of the root, over all chromosomes
    chromosomes: int = 1
    cpg_factor: float = 10.0  # how much faster transitions are within a CpG
    indel_scale: float = 1.0  # multiplies the rates of deletions, insertions and transposons
    transposon_scale: float = 1.0  # multiplies that of transposons again
    rate_scale: float = 1.0  # multiplies every branch length
    gamma_shape: float | None = None  # of substitution rates across sites; None for equal rates
    inversions: int = 0  # on the whole tree
    translocations: int = 0
    seed: int = 1

    def __post_init__(self) -> None:
        limits = {
            "length": (100, 1_000_000_000),
            "chromosomes": (1, min(self.length // 100, 100_000)),
            "cpg_factor": (0, 100),
            "indel_scale": (0, 10),
            "transposon_scale": (0, 3),
            "rate_scale": (0, 1000),
            "gamma_shape": (0.05, 1000),
            "inversions": (0, 5000),
            "translocations": (0, 5000),
            "seed": (0, 2**64),
        }
        for name, (low, high) in limits.items():
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                label = name.replace("_", " ")
                raise InputError(f"{label} must be from {low:,} to {high:,}, not {value:,}")


class PowerLaw:
    """Lengths from 1 to `longest`, with chances in proportion to length^-1.7."""

    def __init__(self, longest: int) -> None:
        lengths = np.arange(1, longest + 1)
        chances = lengths**-1.7 / (lengths**-1.7).sum()
        self.mean = float(lengths @ chances)
        self._cumulative = np.cumsum(chances)[:-1]

    def draw(self, rng: np.random.Generator, count: int) -> Ints:
        return np.searchsorted(self._cumulative, rng.random(count)) + 1


DELETION_LENGTHS = PowerLaw(5000)
INSERTION_LENGTHS = PowerLaw(20)


def random_bases(rng: np.random.Generator, count: int) -> Bytes:
    return LETTERS[np.searchsorted(np.cumsum(FREQUENCIES)[:-1], rng.random(count))]


def substitution_rates(cpg_factor: float) -> Floats:
    """HKY rates by [within a CpG, from, to]. Outside CpGs the mean rate is 1."""
    transition = np.eye(4, dtype=bool)[::-1]
    transversion = ~transition & ~np.eye(4, dtype=bool)
    flow = np.outer(FREQUENCIES, FREQUENCIES)
    share = 1 / (1 + TRANSITIONS_PER_TRANSVERSION)
    slow = transversion * FREQUENCIES * share / flow[transversion].sum()
    fast = transition * FREQUENCIES * (1 - share) / flow[transition].sum()
    return np.array([slow + fast, slow + cpg_factor * fast])


def site_rates(rng: np.random.Generator, gamma_shape: float | None) -> Floats:
    """Relative rates for sites to take in turn: the means of 8 equal parts of a gamma sample.

    Their number is a power of two.
    """
    if gamma_shape is None:
        return np.ones(1)
    means = np.sort(rng.gamma(gamma_shape, size=2**16)).reshape(8, -1).mean(axis=1)
    return rng.permutation(np.repeat(means / means.mean(), 2**13))
