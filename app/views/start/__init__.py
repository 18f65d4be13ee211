"""The start page and making a project."""
