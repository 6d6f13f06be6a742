"""The gaps of a pair's chains, told apart: gains, losses, and sequence that is merely unaligned."""

import numpy as np

from trackgen.ancestors import runs
from trackgen.formats.bbi import BedRows, BigBedEncoder
from trackgen.formats.table import Strings
from trackgen.jit import Records
from trackgen.tracks import style
from trackgen.tracks.base import Stanza
from trackgen.tracks.outputs import Parts, bbi_contigs, on_contigs
from trackgen.tracks.pair import Pair

_KINDS = {
    "gains": runs.GAIN,
    "losses": runs.LOSS,
    "unaligned": runs.UPPER_UNALIGNED | runs.LOWER_UNALIGNED,
}


def encode(pair: Pair, found: Records) -> Parts:
    assembly, folders = pair.reconstruction.assembly(pair.target), pair.reconstruction.folders
    unaligned = Strings.of([folders[pair.upper], folders[pair.lower]])
    side = pair.sides[0]
    for key, kinds in _KINDS.items():
        some = found.take(np.flatnonzero(found["kind"] & kinds))
        start = some[f"{side}_start"]
        some = some.take(np.argsort(start, kind="stable")[np.count_nonzero(start < 0) :])
        names = {"gains": "gain", "losses": "loss"}
        name = names.get(key) or unaligned[some["kind"] == runs.LOWER_UNALIGNED]
        places = on_contigs(assembly, some[f"{side}_start"], some[f"{side}_end"])
        encoder = BigBedEncoder(bbi_contigs(assembly))
        yield key, encoder.add(BedRows(*places, [name, runs.lengths(some)]))
        yield key, encoder.finish()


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
