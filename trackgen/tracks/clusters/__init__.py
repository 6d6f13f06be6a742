"""The files of a cluster's hub: tracks on each species, and tables, chains and figures."""

KIND = "cluster"  # of all these files, and the folder of those that belong to no assembly
