"""The hub folder: index.json, hub text and pages, and checking, serving and reading it."""
