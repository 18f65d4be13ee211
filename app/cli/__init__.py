"""Arguments and printing. Imports Qt only to open the window."""
