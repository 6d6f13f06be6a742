"""Felsenstein's pruning, up and down the tree, over single bases or pairs of neighbours.

A site is a column of base sets, one for each leaf: A 1, C 2, G 4, T 8, and 15 for no data.
A site of pairs is two such columns, and its state is 4 * left + right.
"""

import math

import numpy as np

from trackgen.jit import Bytes, Floats, Floats32, Ints32, float_kernel, inner_kernel
from trackgen.phylo.models import Process
from trackgen.phylo.tree import Tree

TILE = 128  # sites at a time; the loop over them is innermost, and vectorises

# With these, the product of a node's messages stays inside float32. Nodes with more children
# add logarithms instead.
_LEAST_TRANSITION, _MOST_CHILDREN = 1e-9, 4

_NO_SITES = np.empty(0)
_NO_POSTERIORS = np.empty((0, 0, 0), np.float32)
_NO_GRADIENT = np.empty((0, 0, 0))


def log_likelihoods(tree: Tree, process: Process, sites: Bytes) -> Floats:
    """`sites` is [1 or 2 neighbours, leaf, site]."""
    return _mix(_by_category(tree, process, sites))[0]


def posteriors(tree: Tree, process: Process, sites: Bytes) -> Floats32:
    """[ancestor, base, site]. For pairs, the left neighbour's four bases and then the right's."""
    out = np.zeros((len(tree.ancestors), 4 * len(sites), sites.shape[2]), np.float32)
    for category, share in enumerate(_category_shares(tree, process, sites)):
        _run(tree, process, category, sites, share, _NO_SITES, out, _NO_GRADIENT)
    return out


def gradient(tree: Tree, process: Process, sites: Bytes, weights: Floats) -> tuple[float, Floats]:
    """The weighted log-likelihood, and its derivative by every entry of the transitions."""
    out = np.zeros_like(process.transitions)
    logs = np.empty((len(out), sites.shape[2]))
    for category, share in enumerate(_category_shares(tree, process, sites)):
        arrays = share * weights, logs[category], _NO_POSTERIORS, out[category]
        _run(tree, process, category, sites, *arrays)
    return float((_mix(logs)[0] * weights).sum()), out


def _category_shares(tree: Tree, process: Process, sites: Bytes) -> Floats:
    if len(process.transitions) == 1:
        return np.ones((1, sites.shape[2]))
    return _mix(_by_category(tree, process, sites))[1]


def _by_category(tree: Tree, process: Process, sites: Bytes) -> Floats:
    logs = np.empty((len(process.transitions), sites.shape[2]))
    for category, out in enumerate(logs):
        _run(tree, process, category, sites, _NO_SITES, out, _NO_POSTERIORS, _NO_GRADIENT)
    return logs


def _mix(logs: Floats) -> tuple[Floats, Floats]:
    best = logs.max(axis=0)
    shares = np.exp(logs - best)
    return best + np.log(shares.mean(axis=0)), shares / shares.sum(axis=0)


def _run(
    tree: Tree,
    process: Process,
    category: int,
    sites: Bytes,
    weights: Floats,
    logs: Floats,
    out: Floats32,
    slopes: Floats,
) -> None:
    forward = np.maximum(process.transitions[category], _LEAST_TRANSITION).astype(np.float32)
    backward = forward.transpose(0, 2, 1).copy()
    degree = np.bincount(tree.parent[:-1], minlength=len(tree)).astype(np.int32)
    root, sites = process.root.astype(np.float32), np.ascontiguousarray(sites)
    _prune(tree.parent, degree, forward, backward, root, sites, weights, logs, out, slopes)


@float_kernel
def _prune(
    parent: Ints32,
    degree: Ints32,
    forward: Floats32,
    backward: Floats32,
    root: Floats32,
    sites: Bytes,
    weights: Floats,
    logs: Floats,
    out: Floats32,
    slopes: Floats,
) -> None:
    """Fills `logs`, and adds to `out` and `slopes` by `weights`; any of the three may be empty."""
    nodes, leaves, states = len(parent), sites.shape[1], len(root)
    size = states * TILE
    # Going up, `belief` is the likelihood of the leaves below a node. Going down it becomes the
    # node's posterior, and `message` the weight of the parent's states without this child.
    belief, message = np.ones((nodes, size), np.float32), np.ones((nodes, size), np.float32)
    above, total = np.empty(size, np.float32), np.empty(TILE, np.float32)
    scale, log_scale = np.empty(TILE), np.empty(TILE)
    for start in range(0, sites.shape[2], TILE):
        count = min(TILE, sites.shape[2] - start)
        for c in range(TILE):
            scale[c], log_scale[c] = 1.0, 0.0
        for node in range(leaves, nodes):
            mine, empty = belief[node], np.float32(degree[node] <= _MOST_CHILDREN)
            for i in range(size):
                mine[i] = empty
        for node in range(nodes):
            mine = belief[node]
            if node < leaves:
                left, right = sites[0, node, start:], sites[len(sites) - 1, node, start:]
                for state in range(states):
                    row = mine[state * TILE :]
                    a, b = 1 << (state // (states // 4)), 1 << (state % 4)
                    for c in range(count):
                        row[c] = np.float32((left[c] & a != 0) & (right[c] & b != 0))
            else:
                if degree[node] > _MOST_CHILDREN:
                    _from_logs(mine, states, log_scale)
                for state in range(states if node == nodes - 1 else 0):
                    for c in range(TILE):
                        mine[state * TILE + c] *= root[state]
                _normalise(mine, states, total)
                for c in range(TILE):
                    scale[c] *= total[c]
                if len(logs) and (nodes - 1 - node) % 8 == 0:
                    for c in range(TILE):
                        scale[c], log_scale[c] = 1.0, log_scale[c] + math.log(scale[c])
            if node < nodes - 1:
                sent, target = message[node], belief[parent[node]]
                _multiply(forward[node], mine, sent)
                if degree[parent[node]] > _MOST_CHILDREN:
                    for i in range(size):
                        target[i] += math.log(sent[i])
                else:
                    for i in range(size):
                        target[i] *= sent[i]
        for c in range(count if len(logs) else 0):
            logs[start + c] = log_scale[c]
        if not len(weights):
            continue
        for c in range(TILE):
            total[c] = weights[start + c] if c < count else 0.0
        for state in range(states):
            for c in range(TILE):
                belief[nodes - 1, state * TILE + c] *= total[c]
        for node in range(nodes - 1, -1 if len(slopes) else leaves - 1, -1):
            mine, sent = belief[node], message[node]
            if node < nodes - 1:
                source = belief[parent[node]]
                for i in range(size):
                    sent[i] = source[i] / sent[i]
                if len(slopes):
                    _add_products(sent, mine, slopes[node])
                if node >= leaves:
                    _multiply(backward[node], sent, above)
                    for i in range(size):
                        mine[i] *= above[i]
            for state in range(states if len(out) and node >= leaves else 0):
                row = mine[state * TILE :]
                for side in range(len(sites)):
                    base = 4 + state % 4 if side else state // (states // 4)
                    target = out[node - leaves, base, start:]
                    for c in range(count):
                        target[c] += row[c]


@inner_kernel
def _multiply(matrix: Floats32, vectors: Floats32, out: Floats32) -> None:
    """In blocks of four by four, which stay in registers."""
    for i in range(len(out)):
        out[i] = 0
    for i in range(0, len(matrix), 4):
        y = out[i * TILE :]
        for j in range(0, len(matrix), 4):
            x, a, b = vectors[j * TILE :], matrix[i, j:], matrix[i + 1, j:]
            d, e = matrix[i + 2, j:], matrix[i + 3, j:]
            a0, a1, a2, a3, b0, b1, b2, b3 = a[0], a[1], a[2], a[3], b[0], b[1], b[2], b[3]
            d0, d1, d2, d3, e0, e1, e2, e3 = d[0], d[1], d[2], d[3], e[0], e[1], e[2], e[3]
            for c in range(TILE):
                x0, x1, x2, x3 = x[c], x[c + TILE], x[c + 2 * TILE], x[c + 3 * TILE]
                y[c] += a0 * x0 + a1 * x1 + a2 * x2 + a3 * x3
                y[c + TILE] += b0 * x0 + b1 * x1 + b2 * x2 + b3 * x3
                y[c + 2 * TILE] += d0 * x0 + d1 * x1 + d2 * x2 + d3 * x3
                y[c + 3 * TILE] += e0 * x0 + e1 * x1 + e2 * x2 + e3 * x3


@inner_kernel
def _normalise(vectors: Floats32, states: int, total: Floats32) -> None:
    for c in range(TILE):
        total[c] = 0
    for state in range(states):
        row = vectors[state * TILE :]
        for c in range(TILE):
            total[c] += row[c]
    for state in range(states):
        row = vectors[state * TILE :]
        for c in range(TILE):
            row[c] /= total[c]


@inner_kernel
def _from_logs(vectors: Floats32, states: int, log_scale: Floats) -> None:
    for c in range(TILE):
        best = vectors[c]
        for state in range(states):
            best = max(best, vectors[state * TILE + c])
        for state in range(states):
            vectors[state * TILE + c] = math.exp(vectors[state * TILE + c] - best)
        log_scale[c] += best


@inner_kernel
def _add_products(left: Floats32, right: Floats32, out: Floats) -> None:
    for i in range(len(out)):
        for j in range(len(out)):
            a, b, total = left[i * TILE :], right[j * TILE :], np.float32(0)
            for c in range(TILE):
                total += a[c] * b[c]
            out[i, j] += total
