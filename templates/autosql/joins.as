table joins
"Places where two pieces of an ancestor were joined"
    (
    string chrom;      "Contig"
    uint   chromStart; "The base before the join, counted from 0"
    uint   chromEnd;   "End of the base after the join"
    string name;       "kept if the reference has the same join, else restored"
    uint   score;      "Support, scaled to 1000"
    float  support;    "Support|Chance that the ancestor had this join"
    )
