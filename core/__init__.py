"""The engine: synchronous, and free of Qt."""
