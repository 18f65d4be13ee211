"""Getting weights onto this machine."""
