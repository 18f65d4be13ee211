"""Classifying dropped images."""
