"""Capturing examples with a camera, and classifying what it sees."""
