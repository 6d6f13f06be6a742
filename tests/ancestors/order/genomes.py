"""Genomes written as words, and their alignment: `A b|C` is two contigs, with B inverted."""

import re

from tests.mafs import Row, bases, format_maf, reverse_complement

LADDER = "(((ref:.1,a:.1)young:.1,b:.1)old:.1,c:.1)root;"


def piece(letter, size):
    text = bases(size.get(letter.upper(), size["*"]), ord(letter.upper()))
    return text if letter.isupper() else reverse_complement(text)


def blocks_of(genomes, size):
    """A block for each piece of `ref`, where a further copy gets the same rows as the first, and
    one for each piece that it lacks."""
    rows = {}
    for name, genome in genomes.items():
        for number, contig in enumerate(genome.split("|"), 1):
            start, total = 0, sum(len(piece(letter, size)) for letter in contig)
            for letter in contig:
                row = Row(f"{name}.chr{number}", start, "+", total, piece(letter, size))
                start += row.size
                rows.setdefault(letter.upper(), []).append(
                    row if letter.isupper() else row.flipped()
                )
    blocks = []
    for found in rows.values():
        others = [row for row in found if not row.name.startswith("ref.")]
        blocks += [[row, *others] for row in found if row not in others] or [others]
    return blocks


def alignment(genomes, size):
    return format_maf(blocks_of(genomes, size))


def as_words(sequences, size):
    """An ancestor's contigs, in the letters of the pieces."""
    text = "|".join(sequences.values()).upper()
    spelling = {piece(x, size): x for letter in "ABCDEFGHXYZ" for x in (letter, letter.lower())}
    return re.sub("|".join(spelling), lambda found: spelling[found[0]], text)


def fused(blocks):
    """With neighbouring blocks made one wherever every row goes on."""
    out = [blocks[0]]
    for block in blocks[1:]:
        ends = [(row.name, row.strand, row.start + row.size) for row in out[-1]]
        if ends == [(row.name, row.strand, row.start) for row in block]:
            out[-1] = [
                a._replace(text=a.text + b.text) for a, b in zip(out[-1], block, strict=True)
            ]
        else:
            out.append(block)
    return out
