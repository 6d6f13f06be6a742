table gaps
"Sequence that only one of two genomes has"
    (
    string chrom;      "Contig"
    uint   chromStart; "Start, counted from 0"
    uint   chromEnd;   "End, not included"
    string name;       "gain, loss, or the genome whose sequence is unaligned"
    uint   length;     "Length|Bases, in the genome that has them"
    )
