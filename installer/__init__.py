"""Making the standalone app. `build.py` makes it, and `smoke.py` tries it."""
