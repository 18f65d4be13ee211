"""What the facade does in a project that finds objects."""
