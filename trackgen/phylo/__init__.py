"""Trees, substitution models, pruning and fitting."""
