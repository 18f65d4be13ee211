"""Sorting a large folder: the stored run, its order, discovery and explanation."""
