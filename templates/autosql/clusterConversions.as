table clusterConversions
"Likely gene conversion"
    (
    string chrom;      "Contig"
    uint   chromStart; "Start, counted from 0"
    uint   chromEnd;   "End, not included"
    string name;       "The duplication that made the pair"
    uint   score;      "Not used"
    char[1] strand;    "Not used"
    uint   thickStart; "Same as chromStart"
    uint   thickEnd;   "Same as chromEnd"
    uint   reserved;   "Colour"
    string partner;    "Partner|The same zone in the other copy, on the genome"
    string identity;   "Identity|Within the zone"
    string background; "Identity elsewhere|In the rest of the pair"
    )
