"""File formats. These modules know bytes and no biology."""
