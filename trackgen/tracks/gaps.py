"""The gaps of a pair's chains, told apart: gains, losses, and sequence that is merely unaligned."""

import numpy as np

from trackgen.ancestors import runs
from trackgen.formats.bbi import BedRows, BigBedEncoder, Part
from trackgen.formats.table import Strings
from trackgen.jit import Records
from trackgen.tracks import style
from trackgen.tracks.base import Stanza
from trackgen.tracks.outputs import Parts, bbi_contigs, on_contigs
from trackgen.tracks.pair import Pair, runs_of

_UNALIGNED = runs.UPPER_UNALIGNED | runs.LOWER_UNALIGNED


class Encoder:
    """Gains and losses stream. What is unaligned waits for the end of the window: a jump in a
    leaf counts only if no run, however distant, lies in it."""

    def __init__(self, pair: Pair) -> None:
        self._pair, self._assembly = pair, pair.reconstruction.assembly(pair.target)
        contigs = bbi_contigs(self._assembly)
        self._encoders = {key: BigBedEncoder(contigs) for key in ("gains", "losses", "unaligned")}
        self._unaligned: list[Records] = []
        self._stretches: list[Records] = []

    def add(self, found: Records) -> Parts:
        yield "gains", self._encode("gains", runs_of(found, runs.GAIN), "gain")
        yield "losses", self._encode("losses", runs_of(found, runs.LOSS), "loss")
        self._unaligned.append(runs_of(found, _UNALIGNED))
        if self._pair.lower in self._pair.reconstruction.tree.leaves:
            self._stretches.append(_unbroken(found))

    def finish(self) -> Parts:
        pair, parts = self._pair, self._unaligned
        if self._stretches:
            stretches = _unbroken(np.concatenate(self._stretches, dtype=runs.RUN))
            leaf = pair.reconstruction.assembly(pair.lower)
            parts.append(runs_of(runs.with_jumps(stretches, leaf), _UNALIGNED))
        found = np.concatenate(parts, dtype=runs.RUN)
        found = found.take(np.argsort(found[f"{pair.sides[0]}_start"], kind="stable"))
        names = Strings.of(pair.reconstruction.folders[node] for node in (pair.upper, pair.lower))
        yield "unaligned", self._encode("unaligned", found, names)
        for key, encoder in self._encoders.items():
            yield key, encoder.finish()

    def _encode(self, key: str, found: Records, name: str | Strings) -> Part:
        """Of two names, a run takes that of the side whose sequence is unaligned."""
        side = self._pair.sides[0]
        found = found.compress(found[f"{side}_start"] >= 0)
        name = name if isinstance(name, str) else name[found["kind"] == runs.LOWER_UNALIGNED]
        places = on_contigs(self._assembly, found[f"{side}_start"], found[f"{side}_end"])
        return self._encoders[key].add(BedRows(*places, [name, runs.lengths(found)]))


def _unbroken(found: Records) -> Records:
    """One match for each series of runs through which the lower node does not jump."""
    index = np.flatnonzero(found["lower_end"] > found["lower_start"])
    start, end, opens = (
        found["lower_start"][index],
        found["lower_end"][index],
        np.ones(len(index), bool),
    )
    opens[1:] = (start[1:] != end[:-1]) & (end[1:] != start[:-1])
    heads = np.flatnonzero(opens)
    stretches = found.take(index[heads])
    stretches["kind"] = runs.MATCH
    for side in ("upper", "lower"):
        for field, widest in (f"{side}_start", np.minimum), (f"{side}_end", np.maximum):
            stretches[field] = widest.reduceat(found[field][index], heads)
    return stretches


def stanzas(pair: Pair) -> dict[str, Stanza]:
    tree = pair.reconstruction.tree
    upper, lower = tree.names[pair.upper], tree.names[pair.lower]
    note = f"\n\nSequence that {pair.names[0]} lacks is drawn as a point between two bases."
    doubt = ""
    if pair.upper not in tree.lineage(pair.lower):
        doubt = f" {lower} does not descend from {upper}: the change may be on either lineage."
    elif tree.undirected[tree.children[pair.upper][0]]:
        doubt = " Next to the root, a gain on one side cannot be told from a loss on the other."
    texts = {
        "gains": (style.GAIN, f"Sequence that {lower} has and {upper} lacks.{doubt}"),
        "losses": (style.LOSS, f"Sequence that {upper} has and {lower} lacks.{doubt}"),
        "unaligned": (
            style.UNKNOWN,
            f"Sequence of {upper} or {lower} on which the alignment is silent: the other has no "
            "data there, or the aligner left it out. It is no evidence of a gain or a loss. "
            "Each item is named after the genome that has the sequence.",
        ),
    }
    return {
        key: Stanza(
            f"{key}_{pair.folders[1]}",
            "bigBed 4 +",
            f"{key.title()} {pair.names[1]}",
            f"{key.title()} from {upper} to {lower}",
            "Gains and losses",
            description + note,
            priority=30 + pair.order,
            settings={
                "color": colour,
                "labelFields": "length,name",
                "defaultLabelFields": "length",
                "mouseOver": "$name, $length bp",
            },
        )
        for key, (colour, description) in texts.items()
    }
