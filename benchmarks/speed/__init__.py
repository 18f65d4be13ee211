"""Handful beside its peers, on the same files. `python -m benchmarks.speed --help`"""

import main  # noqa: F401  (registers the `handful` package)
