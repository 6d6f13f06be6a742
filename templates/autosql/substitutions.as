table substitutions
"Substitutions, each on a branch of the tree"
    (
    string chrom;      "Contig"
    uint   chromStart; "Start, counted from 0"
    uint   chromEnd;   "End, not included"
    string name;       "The change, such as C>T"
    char[1] from;      "From|Base at the top of the branch, on this strand"
    char[1] to;        "To|Base at the bottom of the branch, on this strand"
    uint   confidence; "Confidence|Phred value, 0 to 60"
    uint   cpg;        "CpG|1 if the old base was part of a CpG, else 0"
    string branch;     "Branch|Named by the node below it"
    )
