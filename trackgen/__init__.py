"""Ancestral genomes from a genome alignment, as a UCSC and IGV track hub."""
