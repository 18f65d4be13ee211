"""Scoring a labelled folder."""
