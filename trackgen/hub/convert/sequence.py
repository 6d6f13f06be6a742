"""Formats with an entry for each base: FASTA, aligned FASTA, bedGraph and prequel's table."""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from trackgen.ancestors.history import POSTERIOR_SCALE
from trackgen.formats.fasta import FastaEncoder
from trackgen.formats.table import Strings, format_rows, group_edges
from trackgen.hub.convert.request import Request, Text
from trackgen.hub.reader.source import Source
from trackgen.hub.reader.spans import Spans
from trackgen.jit import Bytes, Floats32, Ints, Records

_NO_VALUE = -1
_CELL = np.dtype([("digits", "<u8"), ("end", "u1")])  # 0.123456, then a tab or a new line


def aligned_fasta(request: Request) -> Text:
    spans, threshold = request.selection.spans, request.min_confidence
    letters = (request.source.ensembl(part, threshold) for _, part in spans.chunks())
    return _records(request.selection.labels, spans.sizes, letters)


def fasta(request: Request) -> Text:
    source, selection = request.source, request.selection
    sizes = np.zeros(len(selection.spans), np.int64)
    for span, pieces in source.pieces(selection):
        np.add.at(sizes, span, pieces.sizes)
    bases = (source.bases(part, request.min_confidence) for part in source.chunks(selection))
    return _records(selection.labels, sizes, bases)


def _records(names: Sequence[str], sizes: Ints, letters: Iterable[Bytes]) -> Text:
    """The encoder takes no empty record, so the header of one goes along with the next header."""
    headers, waiting = [], []
    for name, size in zip(names, sizes.tolist(), strict=True):
        waiting.append(name)
        if size:
            headers.append("\n>".join(waiting))
            waiting = []
    yield from map(FastaEncoder(headers, sizes[sizes > 0]).add, letters)
    yield "".join(f">{name}\n" for name in waiting).encode()


def probs(request: Request) -> Text:
    yield b"#p(A)\tp(C)\tp(G)\tp(T)\n"
    for part in request.source.chunks(request.selection):
        yield _probabilities(request.source, part, request.min_confidence)


def _probabilities(source: Source, spans: Spans, min_confidence: int) -> Bytes:
    steps = (source.posteriors(spans) * np.float32(POSTERIOR_SCALE) + 0.5).astype(np.int32)
    if min_confidence:
        steps[:, source.confidence(spans) < min_confidence] = POSTERIOR_SCALE + 1
    cells = np.empty(steps.T.shape, _CELL)
    for base, end in enumerate(b"\t\t\t\n"):
        cells["digits"][:, base], cells["end"][:, base] = _decimals().take(steps[base]), end
    return cells.reshape(-1).view(np.uint8)


@cache
def _decimals() -> Records:
    """Each probability that a hub can hold, and last that of a base of which nothing is known."""
    values = np.append(np.linspace(0, 1, POSTERIOR_SCALE + 1), 0.25)
    return format_rows("{}.{:06}", *np.divmod(np.rint(values * 1e6), 1e6)).data.view("<u8")


def bedgraph(request: Request) -> Text:
    on, held = request.selection.on, np.empty((3, 0), np.int64)
    names = Strings.of(on.assembly.contigs)

    def lines(runs: Ints) -> Bytes:
        low, high, value = runs.compress(runs[2] >= request.min_confidence, axis=1)
        contig, start = on.assembly.local(low)
        return format_rows("{}\t{}\t{}\t{}\n", names[contig], start, start + high - low, value).data

    for _, part in request.selection.spans.merged().chunks():
        runs = _runs(part, request.source.confidence_on(on, part))
        if held.size and (held[1:, 0] == runs[::2, 0]).all():  # the last run goes on
            runs[0, 0] = held[0, 0]
        else:
            yield lines(held)
        yield lines(runs[:, :-1])
        held = runs[:, -1:]
    yield lines(held)


def _runs(spans: Spans, values: Floats32) -> Ints:
    """Rows of start, end and value."""
    whole = np.fmax(values, _NO_VALUE).astype(np.int8)
    span = np.arange(len(spans)).repeat(spans.sizes)
    edges = group_edges(span << 8 | whole.view(np.uint8))
    start = edges[:-1] + (spans.start - spans.edges[:-1])[span[edges[:-1]]]
    return np.stack([start, start + np.diff(edges), whole[edges[:-1]]])
