"""One widget a file: each draws a snapshot and emits requests."""
