"""Remakes trackgen/ancestors/calibration.json: `make calibrate`. Needs LASTZ and TBA on PATH."""

import json
import re
import tempfile
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
from scipy import optimize, sparse

from tests.benchmarks.simulated import reference_of
from tests.benchmarks.training import training_sets
from tests.support import read
from trackgen.alignment.columns import load_columns
from trackgen.alignment.states import BASE, GAP
from trackgen.ancestors import confidence
from trackgen.ancestors.bases import DOUBT_ERRORS, call_bases
from trackgen.ancestors.confidence import EDGE, HAZARDS
from trackgen.ancestors.indels.history import infer_presence
from trackgen.ancestors.signs import BINS, Signs
from trackgen.pipeline.fitting import fit_method
from trackgen.pipeline.options import Inputs, Settings, no_progress
from trackgen.pipeline.refine import refine_alignment
from trackgen.simulate.scoring.bases import Comparison, Genome
from trackgen.simulate.scoring.events import SLACK
from trackgen.simulate.scoring.truth import read_truth

TABLE = Path(confidence.__file__).with_name("calibration.json")
SMOOTHNESS, SHRINKAGE = 30.0, 2.0
RUN_GAP, LONGEST_RUN = 10, 0.01  # bases; and a share of the errors of a set
UNORDERED = ("sides", "kind", "edge")


def examples(folder, maf, refine):
    """Bases and events of one reconstruction: rows of signs, and whether each was wrong."""
    genomes = folder / "genomes" if refine else None
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as executor:
        given = Path(scratch), folder / maf, folder / "tree.nwk", reference_of(folder)
        alignment, _ = refine_alignment(
            read(*given, genomes=genomes),
            Inputs([]),
            Settings(refine=refine),
            executor,
            no_progress,
        )
        method = fit_method(alignment, Settings())
        columns = load_columns(alignment.shards([(0, alignment.width)], np.zeros(1, np.int64))[0])
    tree, sizes = method.tree, np.diff(columns.edges)
    presence = infer_presence(tree, columns, method.costs, method.indels)
    inner = presence.state[tree.n_leaves :]
    calls = call_bases(tree, method.alone, method.paired, columns, inner, []).calls
    signs, truth = Signs(tree, columns, presence), read_truth(folder, tree)
    segment, column = np.repeat(range(len(sizes)), sizes), np.arange(sizes.sum())
    edge = (
        np.minimum(column - columns.edges[segment], columns.edges[segment + 1] - 1 - column) < EDGE
    )
    bases, events = [], []
    for node in tree.ancestors[:-1]:
        own = presence.state[node][segment] == BASE
        called = calls[node - tree.n_leaves][own]
        text = np.frombuffer(b"ACGT", np.uint8)[called & 3]
        compared = Comparison(
            Genome([""], np.array([0, len(text)]), text), truth.ancestors[tree.names[node]]
        )
        rows = np.vstack([signs.shared, signs.of_bases(node)])[:, segment[own]]
        bases.append(np.vstack([rows, edge[own], called >> 2, compared.wrong]))
        before = np.cumsum(own) - own
        places = np.append(compared.true_positions(), len(compared.truth.bases))[
            before[columns.edges[:-1]]
        ]
        for child in tree.children[node]:
            events.append(event_examples(signs, child, places, truth.indels[tree.names[child]]))
    return method.quality.mix, np.hstack(bases), np.hstack(events)


def event_examples(signs, branch, places, true):
    """An event is right if a true one has its type and length, and nearly its place."""
    state, sizes = signs.presence.state, np.diff(signs.columns.edges)
    above, below = state[signs.tree.parent[branch]], state[branch]
    seen = np.flatnonzero((above | below) & 1)
    kind = ((above == GAP) & (below == BASE))[seen] * 1 + ((above == BASE) & (below == GAP))[
        seen
    ] * 2
    starts = defaultdict(list)
    for indel in true:
        starts[indel.type, indel.length].append(indel.start)
    at, own = signs.of_events(branch)
    rows = np.vstack([signs.shared[:, at], own])
    found = []
    cuts = np.flatnonzero(np.diff(kind)) + 1
    for run, kinds in zip(np.split(seen, cuts), np.split(kind, cuts), strict=True):
        if kinds[0]:
            near = starts["insertion" if kinds[0] == 1 else "deletion", sizes[run].sum()]
            wrong = all(abs(start - places[run[0]]) > SLACK for start in near)
            index = np.searchsorted(at, run)
            found.append([*rows[:, index[own[0, index].argmax()]], wrong])
    return np.array(found, np.uint8).reshape(-1, len(rows) + 1).T


def without_accidents(rows):
    """Shortens long runs of wrong bases, so that one misplaced block cannot decide for its set."""
    wrong = np.flatnonzero(rows[-1])
    starts = np.flatnonzero(np.diff(wrong, prepend=-RUN_GAP - 1) > RUN_GAP)
    rank = np.arange(len(wrong)) - np.repeat(starts, np.diff(starts, append=len(wrong)))
    return np.delete(rows, wrong[rank > max(LONGEST_RUN * len(wrong), RUN_GAP)], axis=1)


def design(parts, n_signs):
    """Equal rows merged: their one-hot signs, other values, and counts."""
    bins, mixes, counts = [], [], []
    for mix, rows in parts:
        wrong = rows[-1] > 0
        # Right bases are many and alike, so a few stand for them.
        step = 1 + rows.shape[1] // 50_000
        kept = np.hstack([rows[:, wrong], rows[:, ~wrong][:, ::step]])
        whole = np.ascontiguousarray(kept.T).view(f"V{len(kept)}").ravel()
        _, first, count = np.unique(whole, return_index=True, return_counts=True)
        bins.append(kept[:, first].T)
        # Close species make few errors, and would otherwise count for little.
        emphasis = np.sqrt(10_000 / (wrong.sum() + 100))
        counts.append(count * np.where(kept[-1, first], 1, step) * emphasis)
        mixes.append(np.tile(mix, (len(first), 1)))
    bins = np.vstack(bins)
    cells = (bins[:, :n_signs] + BINS * np.arange(n_signs)).ravel()
    rows = np.arange(len(bins) + 1) * n_signs
    matrix = sparse.csr_array((np.ones(len(cells)), cells, rows), (len(bins), n_signs * BINS))
    return matrix, np.vstack(mixes), bins[:, n_signs:], np.concatenate(counts)


def fit(names, parts):
    """Penalised maximum likelihood of hazards that add. The first of two scales the posterior's."""
    signs = HAZARDS[names[0]]
    matrix, mixes, rest, counts = design(parts, len(signs))
    offsets = [DOUBT_ERRORS[rest[:, 0]], 1e-3] if len(names) == 2 else [0.1]
    wrong, shape = rest[:, -1] > 0, (len(names), len(signs), BINS, mixes.shape[1])
    ordered = np.array([sign not in UNORDERED for sign in signs])[:, None, None]
    scale = 1 / np.sqrt(
        1 + (matrix.T @ (mixes**2 * (counts * wrong)[:, None])).reshape(shape[1:]) / 100
    )

    def loss(flat):
        weights = flat.reshape(shape) * scale
        logs = [((matrix @ w.reshape(-1, shape[-1])) * mixes).sum(axis=1) for w in weights]
        hazards = [
            offset * np.exp(log.clip(max=12)) for offset, log in zip(offsets, logs, strict=True)
        ]
        total = sum(hazards)
        chance = -np.expm1(-total)
        value = counts @ np.where(wrong, -np.log(chance), total)
        slope = counts * np.where(wrong, (chance - 1) / chance, 1)
        slopes = np.array([matrix.T @ ((slope * h)[:, None] * mixes) for h in hazards]).reshape(
            shape
        )
        steps = np.diff(weights, axis=2) * ordered
        slopes += SHRINKAGE * weights - SMOOTHNESS * np.diff(steps, axis=2, prepend=0, append=0)
        value += (SHRINKAGE * (weights**2).sum() + SMOOTHNESS * (steps**2).sum()) / 2
        return value, (slopes * scale).ravel()

    best = optimize.minimize(
        loss, np.zeros(np.prod(shape)), jac=True, method="L-BFGS-B", options={"maxiter": 300}
    )
    weights = best.x.reshape(shape) * scale
    weights[-1, 0, :, 0] += np.log(offsets[-1])
    return {
        name: {sign: table.T.round(2).tolist() for sign, table in zip(signs, tables, strict=True)}
        for name, tables in zip(names, weights, strict=True)
    }


def main():
    alignments = ("true.maf.gz", "tba.maf.gz", "projected.maf.gz")
    cases = []
    for number, folder in enumerate(training_sets()):
        cases += [(folder, maf, False) for maf in alignments]
        cases.append((folder, alignments[1 + number % 2], True))
    with ProcessPoolExecutor() as pool:
        found = list(pool.map(examples, *zip(*cases, strict=True)))
    parts = [(mix, without_accidents(bases)) for mix, bases, _ in found]
    table = fit(["factor", "misalignment"], parts)
    table |= fit(["event"], [(mix, events) for mix, _, events in found])
    text = re.sub(
        r"(?<=[\d\[]),?\s+(?=[-\d])|(?<=\d)\s+(?=\])",
        _compact,
        json.dumps(table, indent=1, allow_nan=False),
    )
    TABLE.write_text(text + "\n")


def _compact(match):
    return ", " if match[0].startswith(",") else ""


if __name__ == "__main__":
    main()
