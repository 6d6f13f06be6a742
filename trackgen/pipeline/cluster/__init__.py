"""`trackgen cluster` from files to a hub, and splicing its result into a build."""
