"""Merges two siblings once no duplication is left to unwind, by explaining what still differs."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from trackgen.clusters.atoms import LONGEST_INDEL
from trackgen.clusters.evidence import Evidence
from trackgen.clusters.matches import best_chain, equal_pairs
from trackgen.clusters.moves import Moves
from trackgen.clusters.orthologs import Orthologs, Span, find_orthologs
from trackgen.clusters.state import END, Move, State, turned


def sibling_orthologs(evidence: Evidence, state: State, parent: int) -> Orthologs:
    one, other = (state.genomes[child] for child in evidence.phylogeny.children[parent])
    return find_orthologs(one, other, evidence.divergence, evidence.phylogeny.split[parent])


def gap_inversions(
    evidence: Evidence, siblings: list[Moves], orthologs: Orthologs
) -> Iterator[Move]:
    """Where the two sides of a gap match in reverse: an inversion in either, however ragged."""
    for (start, end), (low, high) in orthologs.gaps:
        if start == end or low == high:
            continue
        one = np.array(siblings[0].atoms[start:end])
        rows, columns = equal_pairs(one, np.array(turned(siblings[1].atoms[low:high])))
        if len(rows):
            chain = best_chain(rows, columns, evidence.atoms.lengths[one[rows] >> 1].astype(float))
            rows, columns = (start + rows[chain]).tolist(), (high - columns[chain]).tolist()
            yield siblings[0].inversion(rows[0], rows[-1] + 1)
            yield siblings[1].inversion(columns[-1] - 1, columns[0])


def coalesce(evidence: Evidence, state: State, parent: int) -> list[Move]:
    """Makes the siblings the same, and one. Returns the moves, in the order that it made them."""
    children = evidence.phylogeny.children[parent]
    counts = Counter(atom >> 1 for genome in state.genomes.values() for atom in genome.atoms)
    done = []
    # From the right, so that the positions of the gaps still to come hold.
    for gap in reversed(sibling_orthologs(evidence, state, parent).gaps):
        for move in _close_gap(evidence, state, children, gap, counts):
            state.apply(move)
            done.append(move)
    state.coalesce(parent, children)
    return [*done, Move("speciation", parent)]


def _close_gap(
    evidence: Evidence,
    state: State,
    children: list[int],
    gap: tuple[Span, Span],
    counts: Counter[int],
) -> list[Move]:
    strings = [state.genomes[child].atoms for child in children]
    held = [string[start:end] for string, (start, end) in zip(strings, gap, strict=True)]
    rich = int(evidence.weight(held[1]) > evidence.weight(held[0]))
    poor = 1 - rich
    flanks = strings[poor][gap[poor][0] - 1], strings[poor][gap[poor][1]]
    private = [all(counts[atom >> 1] == 1 for atom in atoms) for atoms in held]
    moves = []
    if private[poor]:
        # The rich side's own atoms stand for it in the ancestor.
        if held[poor]:
            moves.append(Move("insertion", children[poor], *gap[poor]))
        elif private[rich] and state.uses(*flanks) > 1:
            return [Move("insertion", children[rich], *gap[rich])]
    else:
        moves.append(Move("padding", children[rich], gap[rich][1], gap[rich][1], held[poor]))
    fill = Move("padding", children[poor], gap[poor][0], gap[poor][0], held[rich])
    least = max(evidence.min_length, LONGEST_INDEL * private[rich])
    room = evidence.length(held[poor])
    if (
        END not in flanks
        and evidence.weight(held[rich]) >= least + 4 * room
        and not evidence.has_unread(held[poor])
    ):
        ends = [(flanks[0], held[rich][0]), (held[rich][-1], flanks[1])]
        reused = 0 if held[poor] else state.outcome([flanks], ends, ends)[0]
        fill = replace(fill, kind="deletion", reused=reused)
    return [*moves, fill] if held[rich] else moves
