"""Adds the ancestral allele to each record of a VCF or BCF.

Text to text goes in batches, and keeps every other byte. With BCF on either side, records go
through pysam one by one.
"""

import shutil
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

import numpy as np
import pysam
from xopen import xopen

from trackgen.alignment.species import listing
from trackgen.dna import BASE_SETS
from trackgen.errors import InputError
from trackgen.formats.fields import distinct, split_all, text_of
from trackgen.formats.maf_stream import STDIN
from trackgen.formats.table import Strings, expand, format_rows, group_edges
from trackgen.formats.vcf import Records, VcfReader, declared_key, reading, with_info
from trackgen.hub.convert.output import write_text
from trackgen.hub.convert.polarise import UNSETTLED, Variants, first_wrong_ref, polarise
from trackgen.hub.convert.request import Request, Text
from trackgen.hub.reader.selection import ContigNames
from trackgen.hub.reader.spans import Spans
from trackgen.jit import Bools, Ints

ALLELE, CONFIDENCE = "AA", "AA_CONF"

_BCF = b"BCF"
_RECORDS_TIMES_SAMPLES = 1 << 18  # held at once of a BCF
_NO_ALLELE = {"", ".", "*", "<*>", "<NON_REF>"}  # these say nothing of the sequence


class _Annotator:
    """Finds each record's ancestral allele, whatever the file's format, and keeps count."""

    def __init__(self, request: Request, name: str, whole: bool) -> None:
        self._request, self._name = request, name
        self._reference = request.source.reference
        self._contigs = ContigNames(self._reference.assembly.contigs)
        self._regions = None if whole else request.selection.spans.merged()
        self._strangers = Counter[str]()
        self._known = self._written = self._settled = 0

    def declarations(self) -> list[str]:
        ancestor = self._request.source.own.genome.folder
        return [
            f'##INFO=<ID={ALLELE},Number=1,Type=String,Description="Ancestral allele: that of '
            f'{ancestor}, reconstructed by trackgen">',
            f'##INFO=<ID={CONFIDENCE},Number=1,Type=Integer,Description="Confidence in the '
            'ancestral allele, Phred-scaled">',
        ]

    def annotate(
        self, contig: Strings, position: Ints, ref: Strings, alt: Strings, unit: str, at: Ints
    ) -> tuple[Ints, Strings, Ints]:
        """The records to keep, and for each its allele and confidence. Messages place a
        record by `unit` and its number in `at`."""
        names, which = distinct(contig)
        numbers = self._contigs.numbers(names)
        for name, number, count in zip(names, numbers, np.bincount(which), strict=True):
            if number < 0:
                self._strangers[name] += int(count)
        self._known += int(np.count_nonzero(numbers[which] >= 0))
        contigs = self._reference.whole[numbers[which]]
        # POS 0, and one past the end with REF N, stand for telomeres.
        sizes = ref.end - ref.start
        telomere = (position == 0) | ((position == contigs.sizes + 1) & _is_n(ref))
        placed = (numbers[which] >= 0) & ~telomere
        spans = contigs.within(position - 1, position - 1 + sizes * placed)

        def complaint(row: int) -> str:
            place = f"{names[which[row]]}:{position[row]}"
            return f"{self._name}, {unit} {at[row]}: REF is {text_of(ref, row)[:50]} at {place}"

        self._check(spans, contigs, ref, placed, complaint)
        kept = np.arange(len(spans))
        if self._regions is not None:
            kept = np.flatnonzero(spans.meeting(self._regions.start, self._regions.end)[1])
        variants, simple = _variants(spans[kept], ref[kept], alt[kept])
        simple &= placed[kept]
        alleles, found = polarise(self._request.source, variants.take(np.flatnonzero(simple)))
        confidence = np.full(len(kept), UNSETTLED)
        confidence[simple] = np.where(found < self._request.min_confidence, UNSETTLED, found)
        self._written += len(kept)
        self._settled += int(np.count_nonzero(confidence != UNSETTLED))
        return kept, alleles.spread(simple), confidence

    def _check(
        self, spans: Spans, contigs: Spans, ref: Strings, placed: Bools, say: Callable[[int], str]
    ) -> None:
        genome, doubt = self._reference.genome.name, "Is the VCF on another assembly?"
        if (beyond := np.flatnonzero(placed & (spans.end > contigs.end))).size:
            size = contigs.sizes[beyond[0]]
            raise InputError(f"{say(beyond[0])}, but {genome} has {size:,} bases there. {doubt}")
        rows = np.flatnonzero(placed)
        if (wrong := first_wrong_ref(self._request.source, spans[rows], ref[rows])) is not None:
            row = int(rows[wrong])
            bases = self._reference.bases(spans[row : row + 1])[:50].tobytes().decode().upper()
            raise InputError(f"{say(row)}, but {genome} has {bases}. {doubt}")

    def finish(self) -> list[str]:
        assembly, strangers = self._reference.assembly, listing(list(self._strangers), 5)
        if self._strangers and not self._known:
            raise InputError(
                f"no record of {self._name} is on a contig of {assembly.name}: it names "
                f"{strangers}, and the hub has {listing(assembly.contigs, 5)}"
            )
        notes = [f"{self._settled:,} of {self._written:,} records have an ancestral allele."]
        if self._strangers:
            count = self._strangers.total()
            notes.append(f"{count:,} records are on contigs that the hub lacks: {strangers}.")
        return notes


def _is_n(alleles: Strings) -> Bools:
    is_n: Bools = (alleles.end - alleles.start == 1) & (alleles.data[alleles.start] == ord("N"))
    return is_n


def _variants(spans: Spans, ref: Strings, alt: Strings) -> tuple[Variants, Bools]:
    """Also which have no structural allele, such as <DEL>: beside one, REF is only padding."""
    joined = format_rows("{},{}", ref, alt)
    alleles, edges = split_all(joined, ",")
    record, number = expand(np.diff(edges))
    others = np.flatnonzero((BASE_SETS[joined.data] == 0) & (joined.data != ord(",")))
    symbolic = alleles.end == alleles.start
    symbolic[np.searchsorted(alleles.start, others, "right") - 1] = True
    texts, which = distinct(alleles[np.flatnonzero(symbolic)])
    simple = np.ones(len(spans), np.bool_)
    simple[record[symbolic][np.array([t not in _NO_ALLELE for t in texts], bool)[which]]] = False
    simple[record[symbolic & (number == 0)]] = False
    kept = np.flatnonzero(~symbolic | (number == 0))
    return Variants(spans, alleles[kept], group_edges(record[kept])), simple


def annotate_vcf(request: Request, vcf: Path, output: Path, whole: bool) -> list[str]:
    """Returns notes for the user. Unless `whole`, only records in the selection are written."""
    name = "standard input" if vcf == STDIN else str(vcf)
    annotator = _Annotator(request, name, whole)
    with ExitStack() as stack:
        raw = sys.stdin.buffer if vcf == STDIN else stack.enter_context(vcf.open("rb"))
        with reading(name):
            handle: IO[bytes] = stack.enter_context(xopen(raw, "rb", threads=0))
            first = handle.read(len(_BCF))
        if first != _BCF and output.suffix != ".bcf":
            write_text(output, _text(VcfReader(handle, name, first), annotator))
            return annotator.finish()
        if vcf == STDIN or not vcf.is_file():  # a pipe cannot be opened again
            copy = stack.enter_context(NamedTemporaryFile(prefix="trackgen-"))
            copy.write(first)
            with reading(name):
                shutil.copyfileobj(handle, copy)
            copy.flush()
            vcf = Path(copy.name)
        _through_pysam(vcf, name, output, annotator)
    return annotator.finish()


def _text(reader: VcfReader, annotator: _Annotator) -> Text:
    *lines, columns = reader.header
    yield from (line for line in lines if declared_key(line) not in (ALLELE, CONFIDENCE))
    yield "".join(f"{line}\n" for line in annotator.declarations()).encode() + columns
    for records in reader:
        yield with_info(*_annotated(records, annotator), (ALLELE, CONFIDENCE))


def _annotated(records: Records, annotator: _Annotator) -> tuple[Records, Strings]:
    kept, alleles, confidence = annotator.annotate(
        records.contig,
        records.position,
        records.ref,
        records.alt,
        "line",
        records.numbers,
    )
    settled = confidence != UNSETTLED
    known = format_rows(
        f"{{}};{CONFIDENCE}={{}}", alleles[np.flatnonzero(settled)], confidence[settled]
    )
    added = format_rows(f"{ALLELE}={{}}{{}}", known.spread(settled), Strings.of([".", ""])[settled])
    return Records._make(column[kept] for column in records), added


def _through_pysam(vcf: Path, name: str, output: Path, annotator: _Annotator) -> None:
    mode = {".bcf": "wb", ".gz": "wz", ".bgz": "wz"}.get(output.suffix, "w")
    with reading(name):
        source = pysam.VariantFile(str(vcf.absolute()))
    with source:
        for key in {ALLELE, CONFIDENCE} & set(source.header.info):
            source.header.info.remove_header(key)
        for line in annotator.declarations():
            source.header.add_line(line)
        with pysam.VariantFile(str(output), mode, header=source.header) as target:
            done = 0
            for batch in _batches(source, name):
                kept, alleles, confidence = annotator.annotate(
                    Strings.of([record.chrom for record in batch]),
                    np.array([record.pos for record in batch]),
                    Strings.of([record.ref or "." for record in batch]),
                    Strings.of([",".join(record.alts or ".") for record in batch]),
                    "record",
                    done + 1 + np.arange(len(batch)),
                )
                text, done = alleles.data.tobytes().decode(), done + len(batch)
                columns = (kept, alleles.start, alleles.end, confidence)
                for row, start, end, phred in zip(*(c.tolist() for c in columns), strict=True):
                    info = batch[row].info
                    info[ALLELE] = "." if phred == UNSETTLED else text[start:end]
                    if phred != UNSETTLED:
                        info[CONFIDENCE] = phred
                    elif CONFIDENCE in info:
                        del info[CONFIDENCE]
                    target.write(batch[row])


def _batches(source: pysam.VariantFile, name: str) -> Iterator[list[pysam.VariantRecord]]:
    size = _RECORDS_TIMES_SAMPLES // (len(source.header.samples) + 4) + 1
    declared = len(source.header.records)
    with reading(name):
        while batch := list(islice(source, size)):
            if len(source.header.records) > declared:  # htslib declares what it meets
                raise InputError(
                    f"BCF needs every contig and field declared, and the header of {name} lacks "
                    f"{source.header.records[declared].get('ID')}: write VCF instead"
                )
            yield batch
