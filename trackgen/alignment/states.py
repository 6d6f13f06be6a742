"""What a node has in a column. An odd state takes up a position in the node's own sequence."""

GAP = 0  # known to have no base
BASE = 1
MISSING = 2  # no data
UNKNOWN = 3  # N: in an ancestor, a base was there but no descendant has data
UNALIGNED = 4  # a leaf has sequence hereabouts, but the aligner left it out
