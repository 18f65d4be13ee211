"""The project file and the embedding cache."""
