"""The tables of docs/results.md: `python -m benchmarks.accuracy DATA`."""

import main  # noqa: F401  (registers the `handful` package)
