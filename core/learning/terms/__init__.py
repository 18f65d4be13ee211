"""The terms of a class's score. Each file has one: its parameters, its fit and its arithmetic."""
