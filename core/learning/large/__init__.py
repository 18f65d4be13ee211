"""The head of a large project: fitted in full now and then, and updated in between."""
