"""Runs the stages in order: shards, executor, merge."""
