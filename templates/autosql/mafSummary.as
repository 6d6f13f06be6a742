table mafSummary
"Where each genome aligns, for wide views"
    (
    string chrom;      "Contig"
    uint   chromStart; "Start, counted from 0"
    uint   chromEnd;   "End, not included"
    string src;        "Genome"
    float  score;      "Share of the bases that are the same in it"
    char[1] leftStatus;  "Not used"
    char[1] rightStatus; "Not used"
    )
