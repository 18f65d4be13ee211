"""Print the tables of docs/results.md. DATA holds a folder for each data set."""

import argparse
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.accuracy.bench import Bench
from benchmarks.accuracy.tables import TABLES


def run() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--whole", action="store_true", help="all of CIFAR-100")
    parser.add_argument("--validation", action="store_true", help="score no test image")
    options = parser.parse_args()
    bench = Bench(options.data, options.draws, options.whole, options.validation)
    for name in options.tables:
        print(f"\n{name}\n")
        with threadpool_limits(1, "blas"):
            for place, cells in enumerate(TABLES[name](bench)):
                print("| " + " | ".join(cells) + " |", flush=True)
                if place == 0:
                    print("|---" * len(cells) + "|")


if __name__ == "__main__":
    run()
