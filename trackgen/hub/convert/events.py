"""Indels and substitutions as a table, or as BED."""

from collections.abc import Iterator

import numpy as np

from trackgen.ancestors.confidence import MAX_PHRED
from trackgen.formats.table import Strings, format_rows
from trackgen.hub.convert.request import Request, Text
from trackgen.hub.reader.events import ABSENT, TYPES, Events, read_events
from trackgen.jit import Ints

_COLUMNS = b"chrom\tstart\tend\ttype\tbranch\tlength\tconfidence\tfrom\tto\tcpg\n"
_TYPES = Strings.of(TYPES)
_CHARACTERS = Strings.raw(np.arange(256, dtype=np.uint8))


def tsv(request: Request) -> Text:
    yield _COLUMNS
    for place, branch, events in _placed(request):
        characters = (_CHARACTERS[column] for column in (events.old, events.new, events.cpg))
        fields = (_TYPES[events.type], branch, events.length, events.confidence)
        yield format_rows("\t".join(["{}"] * 10) + "\n", *place, *fields, *characters).data


def bed(request: Request) -> Text:
    for place, branch, events in _placed(request):
        is_indel = events.old == ABSENT
        length = format_rows("{}", events.length[is_indel]).spread(is_indel)
        change = format_rows(
            "{}>{}", *(_CHARACTERS[each[~is_indel]] for each in (events.old, events.new))
        )
        name = (branch, _TYPES[events.type], length, change.spread(~is_indel))
        score = events.confidence * 1000 // MAX_PHRED
        yield format_rows("{}\t{}\t{}\t{}:{}:{}{}\t{}\t.\n", *place, *name, score).data


def _placed(request: Request) -> Iterator[tuple[tuple[Strings, Ints, Ints], Strings, Events]]:
    """Each batch, after its first three columns and the names of its branches."""
    source, assembly = request.source, request.selection.on.assembly
    contigs, branches = Strings.of(assembly.contigs), Strings.of(source.branches)
    for events in read_events(source, request.selection, request.events, request.min_confidence):
        contig, start = assembly.local(events.start)
        place = contigs[contig], start, start + events.end - events.start
        yield place, branches[events.branch], events
