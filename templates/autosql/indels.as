table indels
"Insertions and deletions, each on a branch of the tree"
    (
    string chrom;      "Contig"
    uint   chromStart; "Start, counted from 0"
    uint   chromEnd;   "End, not included"
    string name;       "Identifier to search for"
    uint   score;      "Confidence, scaled to 1000"
    char[1] strand;    "Not used"
    uint   thickStart; "Same as chromStart"
    uint   thickEnd;   "Same as chromEnd"
    uint   reserved;   "Colour of the type"
    string type;       "Type|insertion, deletion, or unknown next to the root"
    string branch;     "Branch|Named by the node below it"
    uint   length;     "Length|Bases inserted or deleted"
    uint   confidence; "Confidence|Phred value, 0 to 60"
    string basesIn;    "Bases in|The end of the branch that has them: parent or child"
    )
