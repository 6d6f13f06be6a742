table rearrangements
"Rearrangements, each on a branch of the tree"
    (
    string chrom;      "Contig"
    uint   chromStart; "Start, counted from 0"
    uint   chromEnd;   "End, not included"
    string name;       "Identifier, shared by the breakpoints of one event in every assembly"
    uint   score;      "Support, scaled to 1000"
    string type;       "Type|inversion, transposition, translocation, fusion, fission, duplication or complex"
    string branch;     "Branch|Named by the node below it"
    float  support;    "Support|That of the weakest join that the event breaks or makes"
    )
