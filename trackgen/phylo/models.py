"""Substitution models over A, C, G, T, and over pairs of neighbours for CpG."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trackgen.jit import Floats

MIN_LENGTH = 1e-6  # so that no column is impossible
TRANSITIONS = np.abs(np.subtract.outer(range(4), range(4))) == 2
_CG, _TG, _CA = 4 * 1 + 2, 4 * 3 + 2, 4 * 1 + 0


@dataclass(frozen=True, eq=False)
class Model:
    name: str  # as PHAST has it: HKY85, REV, ...
    frequencies: Floats
    rates: Floats  # from row to column; rows sum to zero
    categories: int = 1  # of gamma-distributed rates across sites
    alpha: float = 1.0

    @classmethod
    def reversible(cls, name: str, frequencies: Floats, exchange: Floats) -> "Model":
        """Scaled to one substitution per unit of length."""
        rates = exchange * frequencies * (1 - np.eye(4))
        rates -= np.diag(rates.sum(axis=1))
        return cls(name, frequencies, rates / -(frequencies @ np.diag(rates)))

    @classmethod
    def hky(cls, frequencies: Floats, kappa: float) -> "Model":
        return cls.reversible("HKY85", frequencies, np.where(TRANSITIONS, kappa, 1.0))

    @cached_property
    def category_rates(self) -> Floats:
        """The mean of each equally likely slice of the gamma distribution (Yang 1994)."""
        if self.categories == 1:
            return np.ones(1)
        from scipy.special import gammainc, gammaincinv

        cuts = gammaincinv(self.alpha, np.linspace(0, 1, self.categories + 1))
        rates: Floats = np.diff(gammainc(self.alpha + 1, cuts)) * self.categories
        return rates

    def process(self, lengths: Floats) -> "Process":
        return Process(self.frequencies, self._transitions(self.rates, lengths))

    def pair_process(self, lengths: Floats, cpg: float) -> "Process":
        """Two neighbours change independently, but CG turns to TG or CA `cpg` times as fast."""
        rates = np.kron(self.rates, np.eye(4)) + np.kron(np.eye(4), self.rates)
        rates[_CG, [_TG, _CA]] *= cpg
        rates -= np.diag(rates.sum(axis=1))
        balance = np.vstack([rates.T, np.ones(16)])
        stationary = np.linalg.lstsq(balance, np.eye(17)[16])[0]
        return Process(np.maximum(stationary, 1e-9), self._transitions(rates, lengths))

    def _transitions(self, rates: Floats, lengths: Floats) -> Floats:
        times = np.outer(self.category_rates, np.maximum(lengths, MIN_LENGTH))
        return exponential(times[:, :, None, None] * rates)


@dataclass(frozen=True, eq=False)
class Process:
    """A model on the branches of one tree."""

    root: Floats
    transitions: Floats  # [category, branch, from, to]


def exponential(matrices: Floats) -> Floats:
    """Of a stack of matrices at once: SciPy's takes them one by one, and fitting needs many."""
    squarings = int(np.log2(np.abs(matrices).max() + 0.01) + 7)
    result = unit = np.eye(matrices.shape[-1])
    for term in range(7, 0, -1):
        result = unit + matrices @ result / (term * 2.0**squarings)
    for _ in range(squarings):
        result = result @ result
    return result
