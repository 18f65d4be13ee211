"""The class list and a class's examples."""
