"""Adds the ancestral allele to each record of a VCF or BCF, and keeps every other byte."""

import sys
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import numpy as np
import pysam
from pysam import bcftools
from pysam.utils import SamtoolsError
from xopen import xopen

from trackgen.alignment.species import listing
from trackgen.dna import BASE_SETS
from trackgen.errors import InputError
from trackgen.formats.bcf import MAGIC, BcfReader
from trackgen.formats.fields import distinct, split_all, text_of
from trackgen.formats.maf_stream import STDIN
from trackgen.formats.table import Strings, expand, format_rows, group_edges
from trackgen.formats.vcf import Batch, VcfReader, reading
from trackgen.hub.convert.output import write_text
from trackgen.hub.convert.polarise import UNSETTLED, Variants, first_wrong_ref, polarise
from trackgen.hub.convert.request import Request, Text
from trackgen.hub.reader.selection import ContigNames
from trackgen.hub.reader.spans import Spans
from trackgen.jit import Bools, Bytes

ALLELE, CONFIDENCE = "AA", "AA_CONF"

_SHUFFLED_BATCH = 1 << 25  # bytes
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

    def annotate(self, reader: VcfReader | BcfReader) -> Text:
        yield reader.header
        for batch in reader:
            yield self._rewritten(batch, reader.unit)
            # Each batch of a shuffled file reads most of the genome, so there had better be few.
            if np.count_nonzero(np.diff(batch.position) < 0) > len(batch.position) // 4:
                reader.batch_size = _SHUFFLED_BATCH

    def _rewritten(self, batch: Batch, unit: str) -> Bytes:
        at, contig, position, ref, alt, rewrite = batch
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
        settled, alleles = confidence != UNSETTLED, alleles.spread(simple)
        known = Strings(alleles.data, alleles.start, np.where(settled, alleles.end, alleles.start))
        texts = format_rows("{}{}", known, Strings.of([".", ""])[settled])
        return rewrite(kept, {ALLELE: texts, CONFIDENCE: confidence})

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
    name, ancestor = "standard input" if vcf == STDIN else str(vcf), request.source.own.genome
    declared = {
        ALLELE: f'Number=1,Type=String,Description="Ancestral allele: that of {ancestor.folder}, '
        'reconstructed by trackgen"',
        CONFIDENCE: 'Number=1,Type=Integer,Description="Phred-scaled confidence in AA"',
    }
    annotator = _Annotator(request, name, whole)
    with ExitStack() as stack:
        raw = sys.stdin.buffer if vcf == STDIN else stack.enter_context(vcf.open("rb"))
        with reading(name):
            handle: IO[bytes] = stack.enter_context(xopen(raw, "rb", threads=0))
            first = handle.read(len(MAGIC))
        is_bcf = first == MAGIC
        text = annotator.annotate(
            BcfReader(handle, name, declared)
            if is_bcf
            else VcfReader(handle, name, declared, first)
        )
        if is_bcf == (output.suffix == ".bcf"):
            write_text(output, text)
            return annotator.finish()
        annotated = Path(stack.enter_context(TemporaryDirectory(prefix="trackgen-")), "all.gz")
        write_text(annotated, text)
        notes = annotator.finish()
        if is_bcf:
            write_text(output, _as_text(annotated, name))
        else:
            _write_bcf(annotated, output, name)
    return notes


def _as_text(bcf: Path, name: str) -> Text:
    verbosity = pysam.set_verbosity(0)  # htslib reports a missing index as an error
    try:
        with reading(name), pysam.VariantFile(str(bcf)) as records:
            yield str(records.header).encode()
            yield from map(str.encode, map(str, records))
    finally:
        pysam.set_verbosity(verbosity)


def _write_bcf(vcf: Path, output: Path, name: str) -> None:
    try:
        bcftools.view("--no-version", "-Ob", "-o", str(output), str(vcf), catch_stdout=False)
    except SamtoolsError:
        raise InputError(
            f"{name} cannot become BCF, which needs every contig and field declared in the "
            "header, and of the declared type: write VCF instead"
        ) from None
