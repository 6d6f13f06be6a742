"""Between reading and reconstruction: from an Alignment to a better one."""

from collections import Counter
from concurrent.futures import Executor
from dataclasses import replace

from trackgen.ancestors.refine.holes import find_holes
from trackgen.ancestors.refine.unknown import SHORTEST, mark_unknown
from trackgen.pipeline.options import Inputs, Progress, Settings
from trackgen.pipeline.read import Alignment

REFINED = {
    "recovered_bases": "bases that the alignment lacks were recovered from the genomes.",
    "realigned_columns": "columns are in windows that were aligned again, to a likelier history.",
    "unknown_stretches": "stretches that several species have are not in the alignment. "
    "Ancestors that had them have N there.",
    "unknown_columns": "bases in all are estimated to lie in those stretches.",
}


def refine_alignment(
    alignment: Alignment, inputs: Inputs, settings: Settings, executor: Executor, progress: Progress
) -> tuple[Alignment, Counter[str]]:
    """Also returns counts, by the names in REFINED."""
    counts = Counter[str]()
    if settings.refine:
        from trackgen.pipeline.realign import realign

        order, counts = realign(alignment, settings, inputs.region is None, executor, progress)
        share = float(counts["realigned_columns"] / order.columns[-1])
        alignment = replace(alignment, order=order, realigned=share)
    holes = find_holes(alignment.spool, alignment.order, alignment.sources, SHORTEST)
    order = mark_unknown(alignment.spool, alignment.order, holes)
    counts["unknown_stretches"] = len(order.blocks) - len(alignment.order.blocks)
    counts["unknown_columns"] = int(order.columns[-1]) - alignment.width
    return replace(alignment, order=order), counts
