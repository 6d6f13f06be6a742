"""Who had a base in each segment: the history of insertions and deletions."""
