"""Windows through the executor, to be aligned again with what the genomes add to them."""

from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import Executor, Future
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from trackgen.alignment.order import Order
from trackgen.alignment.spool import BLOCK
from trackgen.ancestors.refine.holes import find_holes
from trackgen.ancestors.refine.model import Guide
from trackgen.ancestors.refine.sequences import SOURCE_SHIFT, wanted_bases
from trackgen.ancestors.refine.windows import Refined, Task, refine_windows, window_step
from trackgen.jit import Bytes
from trackgen.pipeline.fitting import fit_substitutions, sample_columns
from trackgen.pipeline.options import Progress, Settings
from trackgen.pipeline.read import Alignment

if TYPE_CHECKING:
    from trackgen.genomes import Genome

AHEAD = 1024  # tasks that may wait or run at once


def realign(
    alignment: Alignment,
    settings: Settings,
    whole_contigs: bool,
    executor: Executor,
    progress: Progress,
) -> tuple[Order, Counter[str]]:
    """The new order, and counts. Its blocks go to the same spool, and only from this process.

    Without `whole_contigs`, nothing is recovered beyond the rows that the alignment has.
    """
    tree, model = alignment.tree, alignment.model
    if model is None:
        tree, model = fit_substitutions(tree, sample_columns(alignment), settings)
    step = window_step(tree.n_leaves)
    tasks = _tasks(alignment, Guide.of(tree, model), step, whole_contigs)
    total, tables, scaffolds = -(-alignment.width // step), [], []
    counts = Counter[str]()
    waiting: deque[Future[list[Refined]]] = deque()
    for done in range(total):
        progress("Realigning", done, total)
        while len(waiting) < min(AHEAD, total - done):
            waiting.append(executor.submit(refine_windows, next(tasks)))
        for window in waiting.popleft().result():
            tables.append(alignment.spool.append(window.blocks))
            tables[-1]["flip"] = window.flip
            scaffolds.append(np.full(len(window.blocks), window.scaffold))
            counts.update(window.counts)
    blocks = np.concatenate(tables, dtype=BLOCK)
    return Order(blocks, np.concatenate(scaffolds), alignment.order.contigs), counts


def _tasks(alignment: Alignment, guide: Guide, step: int, whole_contigs: bool) -> Iterator[Task]:
    order, full, sources = alignment.order, alignment.full_tree, alignment.sources
    leaves = np.array([full.number[name] for name in alignment.tree.names[: guide.n_leaves]])
    holes = find_holes(alignment.spool, order, sources, 1)
    wanted = wanted_bases(holes, order, alignment.spool.reference, whole_contigs)
    wanted = wanted[np.isin(wanted["leaf"], list(alignment.genomes))]
    blocks = wanted["block"].copy()
    for start in range(0, alignment.width, step):
        first = int(np.searchsorted(order.columns, start, "right")) - 1
        last = int(np.searchsorted(order.columns[:-1], start + step + step // 2))
        mine = wanted[slice(*np.searchsorted(blocks, [first, last]))]
        contigs = {
            source: (alignment.genomes[sources.leaves[source]], sources.contigs[source])
            for source in np.unique(mine["place"] >> SOURCE_SHIFT).tolist()
        }
        yield Task(
            alignment.spool,
            leaves,
            guide,
            start,
            step,
            alignment.width,
            first,
            order.blocks[first:last],
            order.columns[first : last + 1],
            order.scaffolds[first:last],
            mine,
            partial(_fetch, contigs),
        )


def _fetch(contigs: dict[int, tuple["Genome", str]], source: int, start: int, end: int) -> Bytes:
    genome, name = contigs[source]
    return genome.fetch(name, start, end)
