"""The order of each ancestor's sequence, from the coordinates of the species (Ma et al. 2006)."""
