"""From MAF blocks in any order to batches of columns in one working order."""
