table bigChain
"Chains of a pairwise alignment"
    (
    string chrom;      "Contig"
    uint   chromStart; "Start, counted from 0"
    uint   chromEnd;   "End, not included"
    string name;       "Chain number"
    uint   score;      "Not used"
    char[1] strand;    "Strand of the query"
    uint   tSize;      "Length of this contig"
    string qName;      "Contig of the query"
    uint   qSize;      "Length of that contig"
    uint   qStart;     "Start in the query, on its strand"
    uint   qEnd;       "End in the query, on its strand"
    double chainScore; "Aligned bases"
    )
