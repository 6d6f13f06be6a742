table clusterFamilies
"Duplicated segments of a gene cluster"
    (
    string chrom;      "Contig"
    uint   chromStart; "Start, counted from 0"
    uint   chromEnd;   "End, not included"
    string name;       "Family"
    uint   score;      "Not used"
    char[1] strand;    "Relative to the family's first copy"
    uint   thickStart; "Same as chromStart"
    uint   thickEnd;   "Same as chromEnd"
    uint   reserved;   "Colour"
    uint   copies;     "Copies|In this species"
    )
