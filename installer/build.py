"""Make the standalone app for this system, whose command is OUT/handful/handful."""

import argparse
import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parents[1])
    from installer.environment import run_with_tools

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", metavar="OUT", type=Path, help="the folder to make it in")
    sys.exit(run_with_tools("installer.freezing", parser.parse_args().out.resolve()))
