"""An inspection on a line: setting it up, the operator's screen, and the record."""
