"""Histories with known truth, and scoring against them."""
