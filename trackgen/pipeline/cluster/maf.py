"""What the cluster method takes from parsed MAF blocks: their dot-plot, and their letters."""

import numpy as np

from trackgen.clusters.dotplot import DotPlot, aligned_pair
from trackgen.dna import complement
from trackgen.errors import InputError
from trackgen.formats import maf
from trackgen.formats.maf_stream import MafStream
from trackgen.formats.table import edges_of
from trackgen.jit import Bytes


def parse_all(stream: MafStream) -> list[maf.Parsed]:
    """A row without coordinates is an error here: it could hide a boundary."""
    chunks: list[maf.Parsed] = []
    try:
        for chunk in stream:
            parsed = maf.parse(np.frombuffer(chunk, np.uint8))
            if parsed.first_unplaced:
                raise maf.MafError(parsed.first_unplaced, "the row's size or strand is wrong")
            chunks.append(parsed)
    except maf.MafError as error:
        line = sum(parsed.lines for parsed in chunks) + error.line
        raise InputError.at(stream.name, line, error.cause) from None
    return chunks


def plot_of(blocks: maf.Blocks, origins: list[int]) -> DotPlot:
    """Pairs each block's first row with every other. `origins` puts each source's position 0."""
    found = []
    for block, width in enumerate(blocks.widths.tolist()):
        rows = blocks.rows[blocks.first_row[block] : blocks.first_row[block + 1]]
        rows = rows[(rows["kind"] == maf.ALIGNED) & (rows["size"] > 0)]
        sides = [
            (
                blocks.text[text : text + width],
                origins[source] + start + (size - 1) * reverse,
                1 - 2 * reverse,
            )
            for text, start, size, source, _, _, reverse in rows.tolist()
        ]
        for side in sides[1:]:
            (one, first, step), (other, second, other_step) = sides[0], side
            if (first, step) != (second, other_step):
                found.append(aligned_pair(one, other, first, second, (step, other_step)))
    found = [pair for pair in found if len(pair)]
    sizes = np.array([len(pair) for pair in found], np.int64)
    return DotPlot(np.concatenate(found), edges_of(sizes)) if found else DotPlot.join([])


def copy_letters(blocks: maf.Blocks, origins: list[int], letters: Bytes) -> None:
    """Writes each row's bases at its place on the forward strand."""
    for row, width in zip(
        blocks.rows.tolist(), blocks.widths[blocks.row_blocks].tolist(), strict=True
    ):
        at, start, size, source, _, kind, reverse = row
        if kind == maf.ALIGNED:
            text = blocks.text[at : at + width]
            text = text[text > ord(".")]
            start += origins[source]
            letters[start : start + size] = complement(text[::-1]) if reverse else text
