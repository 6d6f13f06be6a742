"""Fits what the user did not give, on evenly spaced windows of the alignment."""

import numpy as np

from trackgen.alignment.columns import Columns, join_columns, load_columns
from trackgen.alignment.states import BASE, GAP
from trackgen.ancestors.confidence import Quality
from trackgen.ancestors.indels.history import METHODS, survey_indels
from trackgen.ancestors.indels.rates import indel_costs
from trackgen.ancestors.method import Method
from trackgen.dna import EVIDENCE
from trackgen.errors import InputError
from trackgen.phylo.fit import FITTED_MODELS, PAPER_CPG, fit_cpg, fit_model
from trackgen.phylo.models import Model
from trackgen.phylo.patterns import distinct_columns, distinct_pairs
from trackgen.phylo.tree import Tree
from trackgen.pipeline.options import Settings
from trackgen.pipeline.read import Alignment

WINDOWS = 64
LONG_STRETCH = 50
LEAST_FOR_CPG = 10_000  # columns; fewer may be one CpG island
MAX_CATEGORIES, MAX_CPG = 16, 100


def check_settings(settings: Settings) -> None:
    if settings.indels not in METHODS:
        raise InputError(f"--indels must be {' or '.join(METHODS)}")
    if settings.order not in ("inferred", "reference"):
        raise InputError("--order must be inferred or reference")
    if settings.substitution_model not in FITTED_MODELS:
        raise InputError(f"--substitution-model must be {' or '.join(FITTED_MODELS)}")
    if not 1 <= settings.rate_categories <= MAX_CATEGORIES:
        raise InputError(f"--rate-categories must be from 1 to {MAX_CATEGORIES}")
    if settings.cpg is not None and not 1 <= settings.cpg <= MAX_CPG:
        raise InputError(f"--cpg must be from 1 to {MAX_CPG}")
    if settings.shard_width is not None and settings.shard_width < 1:
        raise InputError("--shard-width must be 1 or more")


def sample_columns(alignment: Alignment) -> Columns:
    """The same for any order or cutting of the blocks. A large tree gets fewer columns."""
    more = 1 if alignment.model else 2  # branch lengths need more than indel rates do
    windows, total = (
        more * WINDOWS,
        max(more * min((1 << 23) // len(alignment.tree), 1 << 18), 1 << 15),
    )
    cores = [(0, alignment.width)]
    if alignment.width > total:
        width = total // windows
        starts = np.linspace(0, alignment.width - width, windows).astype(np.int64).tolist()
        cores = [(start, start + width) for start in starts]
    shards = alignment.shards(cores, np.zeros(1, np.int64), margin=0)
    return join_columns([load_columns(shard) for shard in shards])


def fit_substitutions(tree: Tree, sample: Columns, settings: Settings) -> tuple[Tree, Model]:
    patterns, sites = distinct_columns(sample.text, EVIDENCE)
    weights = np.bincount(patterns).astype(np.float64)
    return fit_model(tree, sites, weights, settings.substitution_model, settings.rate_categories)


def fit_method(alignment: Alignment, settings: Settings) -> Method:
    sample, tree, model = sample_columns(alignment), alignment.tree, alignment.model
    if model is None:
        tree, model = fit_substitutions(tree, sample, settings)
    cpg = settings.cpg or _fit_cpg(tree, model, sample)
    survey = survey_indels(tree, sample)
    sizes = sample.sizes
    apart = (sample.state[alignment.reference] & 1 == 0) & (sizes >= LONG_STRETCH)
    quality = Quality(
        survey.noise,
        float(sizes[apart].sum() / sizes.sum()),
        survey.masked_share,
        alignment.realigned,
    )
    return Method(tree, model, cpg, indel_costs(tree, survey), quality, settings.indels)


def _fit_cpg(tree: Tree, model: Model, sample: Columns) -> float:
    """From successive columns that most species have, which were neighbours in most ancestors."""
    bases, gaps = ((sample.state == state).sum(axis=0, dtype=np.int16) for state in (BASE, GAP))
    shared = np.flatnonzero(np.repeat((bases > 1) & (bases > gaps), sample.sizes))
    if len(shared) < LEAST_FOR_CPG:
        return PAPER_CPG
    step = len(shared) // max((1 << 18) // len(tree), 1 << 11) + 1
    left, right = shared[:-1:step], shared[1::step]
    patterns, sites = distinct_columns(sample.text.take(np.append(left, right), axis=1), EVIDENCE)
    pairs, pair_sites = distinct_pairs(sites, patterns[: len(left)], patterns[len(left) :])
    return fit_cpg(tree, model, pair_sites, np.bincount(pairs).astype(np.float64))
