"""Pixels in, embeddings out: the catalogue, networks and runtimes."""
