"""Embeddings in, head out. Knows nothing of files or backbones."""
