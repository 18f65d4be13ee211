"""The export of a project that finds objects."""
