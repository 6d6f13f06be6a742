"""Fits branch lengths and a substitution model to sites, by expectation maximisation."""

from dataclasses import replace

import numpy as np

from trackgen.jit import Bytes, Floats
from trackgen.phylo.models import MIN_LENGTH, TRANSITIONS, Model, exponential
from trackgen.phylo.pruning import gradient, log_likelihoods
from trackgen.phylo.tree import Tree

FITTED_MODELS = ("HKY85", "REV")
MAX_LENGTH = 5.0
PAPER_CPG = 10.0

# Imagined sites that every branch has seen, so that a few columns give no absurd model.
_PRIOR_SITES, _PRIOR_LENGTH, _PRIOR_KAPPA = 5.0, 0.1, 4.0
_TOLERANCE, _MAX_ROUNDS = 2e-6, 200
_OFF_DIAGONAL = 1 - np.eye(4)


def fit_model(
    tree: Tree, sites: Bytes, weights: Floats, name: str = "HKY85", categories: int = 1
) -> tuple[Tree, Model]:
    """`sites` is [leaf, site]. Frequencies are counted, as phyloFit does; the rest is fitted."""
    counts = np.array([((sites == 1 << base).sum(axis=0) * weights).sum() for base in range(4)])
    model = Model.hky((counts + _PRIOR_SITES) / (counts + _PRIOR_SITES).sum(), _PRIOR_KAPPA)
    model = replace(model, name=name, categories=categories)
    lengths, previous = np.full(len(tree), _PRIOR_LENGTH / 2), -np.inf
    for _ in range(_MAX_ROUNDS):
        likelihood, first, model = _improve(tree, sites, weights, lengths, model)
        if likelihood < previous:  # the last leap went too far
            likelihood, first, model = _improve(tree, sites, weights, first, model)
        if likelihood - previous < -_TOLERANCE * likelihood:
            lengths = first
            break
        previous, second, model = _improve(tree, sites, weights, first, model)
        lengths = _leap(lengths, first, second)
        if categories > 1:
            model = _fit_alpha(tree, sites, weights, lengths, model)
    if tree.undirected.any():  # a reversible model knows only their sum
        lengths[tree.undirected] = lengths[tree.undirected].mean()
    return tree.with_lengths(lengths), model


def _improve(
    tree: Tree, sites: Bytes, weights: Floats, lengths: Floats, model: Model
) -> tuple[float, Floats, Model]:
    """One round. Returns the log-likelihood before it, and the new lengths and model."""
    likelihood, slopes = gradient(tree, model.process(lengths), sites[None], weights)
    # Van Loan's block matrix integrates the slopes along each branch.
    times = np.outer(model.category_rates, lengths)[:, :, None, None]
    scale = slopes.max(axis=(2, 3), keepdims=True) + 1e-30
    block = np.zeros((*slopes.shape[:2], 8, 8))
    block[..., :4, :4] = block[..., 4:, 4:] = times * model.rates.T
    block[..., :4, 4:] = slopes / scale
    integrals = (exponential(block)[..., :4, 4:] * scale * times).sum(axis=0)
    prior = Model.hky(model.frequencies, _PRIOR_KAPPA).rates * model.frequencies[:, None]
    changes = (integrals * model.rates + _PRIOR_SITES * _PRIOR_LENGTH * prior) * _OFF_DIAGONAL
    dwelling = np.einsum("bii->bi", integrals) / lengths[:, None] + _PRIOR_SITES * model.frequencies
    lengths = changes.sum(axis=(1, 2)) / (dwelling @ -np.diag(model.rates))

    seen = changes[:-1].sum(axis=0)
    chances = np.outer(lengths[:-1] @ dwelling[:-1], model.frequencies) * _OFF_DIAGONAL
    if model.name == "HKY85":
        ratio = [seen[kind].sum() / chances[kind].sum() for kind in (TRANSITIONS, ~TRANSITIONS)]
        exchange = np.where(TRANSITIONS, *ratio)
    else:
        exchange = (seen + seen.T) / (chances + chances.T + np.eye(4))
    speed = model.frequencies @ (exchange * _OFF_DIAGONAL) @ model.frequencies
    rates = Model.reversible(model.name, model.frequencies, exchange).rates
    return likelihood, np.clip(lengths * speed, MIN_LENGTH, MAX_LENGTH), replace(model, rates=rates)


def _leap(start: Floats, first: Floats, second: Floats) -> Floats:
    """Extrapolate two rounds (SQUAREM, Varadhan and Roland 2008): plain ones creep."""
    step = np.log(first / start)
    bend = np.log(second / first) - step
    reach = np.clip(np.linalg.norm(step) / (np.linalg.norm(bend) + 1e-12), 1, 8)
    move = np.clip(2 * reach * step + reach**2 * bend - np.log(second / start), -0.7, 0.7)
    lengths: Floats = np.clip(second * np.exp(move), MIN_LENGTH, MAX_LENGTH)
    return lengths


def _fit_alpha(tree: Tree, sites: Bytes, weights: Floats, lengths: Floats, model: Model) -> Model:
    from scipy.optimize import minimize_scalar

    def loss(log_alpha: float) -> float:
        process = replace(model, alpha=np.exp(log_alpha)).process(lengths)
        return -float((log_likelihoods(tree, process, sites[None]) * weights).sum())

    best = minimize_scalar(loss, bounds=(-3, 5), options={"xatol": 0.01})
    return replace(model, alpha=float(np.exp(best.x)))


def fit_cpg(tree: Tree, model: Model, pairs: Bytes, weights: Floats) -> float:
    """How much faster CpG transitions are, from pairs of neighbours."""
    logs = np.log([1, 2, 4, 7, 10, 15, 25])
    scores = np.array(
        [
            (log_likelihoods(tree, model.pair_process(tree.lengths, cpg), pairs) * weights).sum()
            for cpg in np.exp(logs)
        ]
    )
    near = np.argsort(-scores)[:3]
    curve = np.polyfit(logs[near], scores[near], 2)
    peak = -curve[1] / (2 * curve[0]) if curve[0] < 0 else logs[near[0]]
    return float(np.exp(np.clip(peak, logs[near].min(), logs[near].max())).round(1))
