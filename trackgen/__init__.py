"""Ancestral genomes from a genome alignment, as a UCSC and IGV track hub."""

__version__ = "0.1.0"
