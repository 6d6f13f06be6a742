table bigLink
"The ungapped blocks of chains"
    (
    string chrom;      "Contig"
    uint   chromStart; "Start, counted from 0"
    uint   chromEnd;   "End, not included"
    string name;       "Chain number"
    uint   qStart;     "Start in the query, on its strand"
    )
