"""Fills each run of Ns with the atoms that another copy has between the same flanks.

Left as it is, the run would pass for a deletion, or cut a duplication in two.
"""

from collections.abc import Iterator

from trackgen.clusters.atoms import LONGEST_INDEL
from trackgen.clusters.divergence import GHOST, Divergence
from trackgen.clusters.state import END, Genome, turned

_UNSIZED = 5000  # bases that a run may hide, however short it is
_ALIKE = 200  # bases: fillings that fit the run's length this equally are judged by divergence


def fill_gaps(genome: Genome, models: list[Genome], divergence: Divergence) -> Genome:
    """The atoms that it adds have no sequence of their own."""
    known, (atoms, copies) = divergence.atoms, genome
    for at in reversed(range(2, len(atoms) - 2)):
        if known.unread[atoms[at] >> 1] and known.weights[atoms[at] >> 1] < LONGEST_INDEL:
            around = Genome(atoms[at - 1 : at + 2], copies[at - 1 : at + 2])
            if best := min(_fillings(around, models, divergence), default=None):
                atoms = atoms[:at] + best[-1] + atoms[at + 1 :]
                copies = copies[:at] + (GHOST,) * len(best[-1]) + copies[at + 1 :]
    return Genome(atoms, copies)


def _fillings(
    around: Genome, models: list[Genome], divergence: Divergence
) -> Iterator[tuple[int, float, tuple[int, ...]]]:
    """Each with how badly its length fits, and how far its flanks have diverged."""
    known, (left, gap, right) = divergence.atoms, around.atoms
    size = int(known.lengths[gap >> 1])
    for model in models:
        for atoms, copies in (model, (turned(model.atoms), model.copies[::-1])):
            for start in (at for at, atom in enumerate(atoms) if atom == left):
                length = 0
                for end, atom in enumerate(atoms[start + 1 :], start + 1):
                    if atom == right:
                        age = divergence.age(around.copies[::2], (copies[start], copies[end]))
                        yield abs(length - size) // _ALIKE, age.value, atoms[start + 1 : end]
                    length += known.lengths[atom >> 1]
                    if atom == END or known.unread[atom >> 1] or length > max(_UNSIZED, 2 * size):
                        break
