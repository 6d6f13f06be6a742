table age
"The oldest ancestor to which each base can be traced"
    (
    string chrom;      "Contig"
    uint   chromStart; "Start, counted from 0"
    uint   chromEnd;   "End, not included"
    string name;       "The oldest node that has the bases"
    uint   score;      "Age, from 0 in the reference to 1000 at the root"
    char[1] strand;    "Not used"
    uint   thickStart; "Same as chromStart"
    uint   thickEnd;   "Same as chromEnd"
    uint   reserved;   "Colour of the age"
    string branch;     "Branch|The branch above that node, which has its name"
    string origin;     "Origin|inserted on that branch, or unknown: the bases may be older"
    )
