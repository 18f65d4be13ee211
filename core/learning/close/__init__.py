"""A close look: from a picture's patches to a short glimpse, and the head that judges those."""
