"""The close look: a larger picture in, and a sheet of patches out."""
