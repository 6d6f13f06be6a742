table bedMaf
"Blocks of a multiple alignment"
    (
    string chrom;      "Contig"
    uint   chromStart; "Start, counted from 0"
    uint   chromEnd;   "End, not included"
    lstring mafBlock;  "MAF lines, with semicolons for line ends"
    )
