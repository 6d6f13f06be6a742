"""Substitutions with their branches: on an ancestor those of the branches below it, and on the
reference those of every such branch, at the bases that the reference still has."""

from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import product

import numpy as np

from trackgen.ancestors.confidence import MAX_PHRED
from trackgen.ancestors.history import History
from trackgen.ancestors.reconstruction import Reconstruction
from trackgen.dna import COMPLEMENT, GAP_LETTER, LOWER_CASE
from trackgen.formats.bbi import BedRows, BigBedEncoder
from trackgen.formats.table import Strings
from trackgen.jit import Bools, Bytes, Ints, Ints32, kernel
from trackgen.tracks import style
from trackgen.tracks.base import Job, Stanza
from trackgen.tracks.outputs import Parts, autosql, bbi_contigs, bbi_output, job

_A, _C, _G, _T, _OTHER = range(5)
_CODES = np.full(256, _OTHER, np.uint8)
_CODES[list(b"ACGTacgt")] = [_A, _C, _G, _T] * 2

# A substitution is one number that sorts by position, then branch. Its low bits are the change:
# confidence, from, to and CpG.
_CHANGE_BITS, _BRANCH_BITS = 11, 16


def jobs(reconstruction: Reconstruction) -> Iterator[Job]:
    shown = {reconstruction.reference: reconstruction.chosen} | {
        node: [node] for node in reconstruction.chosen
    }
    for on, parents in shown.items():
        assembly, stanza = reconstruction.assembly(on), _stanza(reconstruction, on, parents)
        name, about = "substitutions", (assembly.name,)
        output = bbi_output(assembly, f"{name}.bb", name, about, stanza, autosql(name))
        encode = partial(_encode, reconstruction, on, parents)
        yield job(on, encode, {"changes": output}, cost=2 * len(parents))


@lru_cache(maxsize=1)
def _changes(misaligned: float) -> Strings:
    error = 10 ** (-np.arange(MAX_PHRED + 1) / 10)
    phreds = np.rint(-10 * np.log10(error + misaligned * (1 - error))).astype(int).tolist()
    return Strings.of(
        f"{old}>{new}\t{old}\t{new}\t{phred}\t{cpg}"
        for phred, old, new, cpg in product(phreds, "ACGT", "ACGT", "01")
    )


def _encode(
    reconstruction: Reconstruction, on: int, parents: list[int], start: int, end: int
) -> Parts:
    assembly, names = reconstruction.assembly(on), Strings.of(reconstruction.folders)
    encoder, changes = (
        BigBedEncoder(bbi_contigs(assembly)),
        _changes(reconstruction.false_substitutions),
    )
    for history in reconstruction.histories(on, start, end):
        found = [keys for node in parents for keys in _below(reconstruction, history, node, on)]
        keys = np.sort(np.concatenate(found))
        branch, change = keys >> _CHANGE_BITS, keys & (1 << _CHANGE_BITS) - 1
        contig, position = assembly.local(branch >> _BRANCH_BITS)
        fields = [changes[change], names[branch & (1 << _BRANCH_BITS) - 1]]
        yield "changes", encoder.add(BedRows(contig, position, position + 1, fields))
    yield "changes", encoder.finish()


def _below(reconstruction: Reconstruction, history: History, node: int, on: int) -> Iterator[Ints]:
    """The substitutions of each branch below a node."""
    old, old_phred = history.text(node), history.phred(node)
    for child in reconstruction.tree.children[node]:
        new = history.text(child)
        new_phred = history.phred(child) if child in history.chosen else old_phred
        keys, unsettled = _describe(
            _differing(old, new),
            history.edges,
            old,
            new,
            old_phred,
            new_phred,
            *history.places(node),
            history.state(on),
            *history.places(on),
            child,
        )
        row, neighbour, wanted = unsettled.T
        assembly = reconstruction.assembly(node)
        contig, position = assembly.local(neighbour)
        for i in np.flatnonzero((neighbour >= 0) & (position < assembly.sizes[contig])):
            keys[row[i]] += _CODES[_base_at(reconstruction, node, neighbour[i])] == wanted[i]
        yield keys


def _base_at(reconstruction: Reconstruction, node: int, position: int) -> int:
    """One base of an ancestor, from whichever shard holds it."""
    layout = reconstruction.layouts[node]
    piece = layout.pieces_in(0, position + 1)[-1]
    offset = position - layout.start[piece]
    reverse = layout.reverse[piece]
    index = layout.before[piece + 1] - 1 - offset if reverse else layout.before[piece] + offset
    before = reconstruction.bases_before[:, node - reconstruction.tree.n_leaves]
    number = int(np.searchsorted(before, index, "right")) - 1
    shard = reconstruction.shards[number]
    text = shard.read_part("text", reconstruction.kept.index(node), 0, shard.read("edges")[-1])
    letter = text[text != GAP_LETTER][index - before[number]]
    return int(COMPLEMENT[letter] if reverse else letter)


@kernel
def _differing(old: Bytes, new: Bytes) -> Ints:
    """The columns with two different letters. They are few, so eight are passed at a time."""
    differ = np.zeros((len(old) + 7) // 8 * 8, np.uint8)
    for i in range(len(old)):
        letters = (old[i] != GAP_LETTER) & (new[i] != GAP_LETTER)
        differ[i] = letters & (old[i] | LOWER_CASE != new[i] | LOWER_CASE)
    words, columns, count = differ.view(np.uint64), np.empty(len(differ), np.int64), 0
    for word in range(len(words)):
        if words[word]:
            for i in range(8 * word, 8 * word + 8):
                columns[count] = i
                count += differ[i]
    return columns[:count]


@kernel
def _describe(
    columns: Ints,
    edges: Ints32,
    old: Bytes,
    new: Bytes,
    old_phred: Bytes,
    new_phred: Bytes,
    old_at: Ints,
    old_reverse: Bools,
    shown: Bytes,
    shown_at: Ints,
    shown_reverse: Bools,
    branch: int,
) -> tuple[Ints, Ints]:
    """Also lists the substitutions whose CpG partner is not in the next column with a base: their
    row, the partner's position in the parent, and the base that it would have to be there."""
    keys, unsettled = np.empty(len(columns), np.int64), np.empty((len(columns), 3), np.int64)
    count = waiting = segment = 0
    for column in columns:
        while edges[segment + 1] <= column:
            segment += 1
        was, now = _CODES[old[column]], _CODES[new[column]]
        if max(was, now) == _OTHER or not shown[segment] & 1:
            continue
        if min(old_at[segment], shown_at[segment]) < 0:
            continue
        step, cpg = (was == _C) - (was == _G), False
        if step:
            beside, other = column + step, segment
            while 0 <= beside < len(old) and old[beside] == GAP_LETTER:
                beside += step
            along = -step if old_reverse[segment] else step
            partner = _position(edges, old_at, old_reverse, segment, column) + along
            inside = 0 <= beside < len(old)
            while inside and not edges[other] <= beside < edges[other + 1]:
                other += step
            if (
                inside
                and old_reverse[other] == old_reverse[segment]
                and _position(edges, old_at, old_reverse, other, beside) == partner
            ):
                cpg = _CODES[old[beside]] == _T - was
            else:
                unsettled[waiting, 0], unsettled[waiting, 1] = count, partner
                unsettled[waiting, 2] = _G if along > 0 else _C
                waiting += 1
        bases = 15 - 4 * was - now if shown_reverse[segment] else 4 * was + now
        change = 32 * min(old_phred[column], new_phred[column]) + 2 * bases + cpg
        position = _position(edges, shown_at, shown_reverse, segment, column)
        keys[count] = (position << _BRANCH_BITS | branch) << _CHANGE_BITS | change
        count += 1
    return keys[:count], unsettled[:waiting]


@kernel
def _position(edges: Ints32, start: Ints, reverse: Bools, segment: int, column: int) -> int:
    offset = edges[segment + 1] - 1 - column if reverse[segment] else column - edges[segment]
    return int(start[segment] + offset)


def _stanza(reconstruction: Reconstruction, on: int, parents: list[int]) -> Stanza:
    tree = reconstruction.tree
    below = "the reconstructed ancestors" if on == reconstruction.reference else tree.names[on]
    branches = [child for node in parents for child in tree.children[node]]
    branches.sort(key=partial(style.tree_order, reconstruction))
    return Stanza(
        "substitutions",
        "bigBed 4 +",
        "Substitutions",
        f"Substitutions on the branches below {below}",
        "Events",
        f"Bases that differ between the two ends of a branch below {below}, drawn where "
        f"{tree.names[on]} has a base and read on its forward strand. A branch is named by the "
        "node below it. CpG says that the old base was the C or the G of a CG in the older "
        f"genome.\n\n{style.PHRED_NOTE} It is that of the less sure end of the branch, lowered for "
        "the chance that the two bases were misaligned.",
        "dense",
        2,
        {
            "color": style.SUBSTITUTION,
            "mouseOver": "$from to $to on the branch to $branch, confidence $confidence",
            **style.choice_filter("branch", (reconstruction.folders[node] for node in branches)),
            **style.choice_filter("cpg", ["1|CpG", "0|other"]),
            **style.range_filter("confidence", MAX_PHRED),
        },
    )
