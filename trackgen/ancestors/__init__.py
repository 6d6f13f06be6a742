"""Who had a base in each column, which base it was, and how sure that is."""
