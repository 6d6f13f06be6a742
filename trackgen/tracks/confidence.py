"""How sure each ancestral base is, on the ancestor itself and on the reference."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from trackgen.ancestors.confidence import MAX_PHRED
from trackgen.ancestors.reconstruction import Reconstruction
from trackgen.formats.bbi import BigWigEncoder
from trackgen.tracks import style
from trackgen.tracks.base import Job, Stanza
from trackgen.tracks.outputs import Parts, bbi_contigs, bbi_output, job, wig_values


def jobs(reconstruction: Reconstruction) -> Iterator[Job]:
    for ancestor in reconstruction.chosen:
        about = (reconstruction.tree.names[ancestor],)
        for on, prefix in (
            (ancestor, ""),
            (
                reconstruction.reference,
                f"{reconstruction.folders[ancestor]}.",
            ),
        ):
            stanza = _stanza(reconstruction, ancestor, on)
            assembly = reconstruction.assembly(on)
            output = bbi_output(assembly, f"{prefix}confidence.bw", "confidence", about, stanza)
            yield job(on, partial(_encode, reconstruction, ancestor, on), {"values": output})


def _encode(reconstruction: Reconstruction, ancestor: int, on: int, start: int, end: int) -> Parts:
    assembly = reconstruction.assembly(on)
    encoder = BigWigEncoder(bbi_contigs(assembly))
    for history in reconstruction.histories(on, start, end):
        has_base = (history.state(ancestor) & 1).view(np.bool_)
        stretches = history.project(history.phred(ancestor), on, has_base)
        yield "values", encoder.add(wig_values(assembly, stretches))
    yield "values", encoder.finish()


def _stanza(reconstruction: Reconstruction, ancestor: int, on: int) -> Stanza:
    tree, own = reconstruction.tree, on == ancestor
    name = tree.names[ancestor]
    description = (
        f"How sure each base of the ancestor {name} is, allowing both that it may have been "
        f"another base and that it may not have been there. {style.PHRED_NOTE}"
    )
    if not own:
        description += (
            f"\n\nValues are drawn at the matching bases of {tree.names[on]}. There is none "
            "where the ancestor has no matching base."
        )
    return Stanza(
        "confidence" if own else f"confidence_{reconstruction.folders[ancestor]}",
        f"bigWig 0 {MAX_PHRED}",
        "Confidence" if own else f"Conf. {name}",
        f"Confidence (Phred) in the bases of {name}",
        "Confidence",
        description,
        "full" if own or ancestor in tree.lineage(on) else "hide",
        0 if own else 10 + style.tree_order(reconstruction, ancestor),
        {
            "color": style.CONFIDENCE,
            "viewLimits": f"0:{MAX_PHRED}",
            "autoScale": "off",
            "maxHeightPixels": "100:32:8",
            "windowingFunction": "mean",
        },
    )
