"""The rows of the benchmark. Each yields lines of the table, and is listed by its module."""

from benchmarks.speed.rows import (
    agreement,
    counting,
    everyday,
    features,
    inspection,
    size,
    throughput,
)
from benchmarks.speed.rows.table import ROWS, Line

__all__ = [
    "ROWS",
    "Line",
    "agreement",
    "counting",
    "everyday",
    "features",
    "inspection",
    "size",
    "throughput",
]
