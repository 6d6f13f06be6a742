"""Recovers sequence that an alignment dropped, and aligns it again along the tree."""
