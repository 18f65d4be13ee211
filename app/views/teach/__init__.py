"""Teaching a session."""
