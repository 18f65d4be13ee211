"""The look for objects: a picture in tiles at several scales, and grids of patches out."""
