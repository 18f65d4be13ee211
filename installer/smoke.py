"""Try the app in OUT as on a machine without Python: teach, classify, export, serve, the window."""

import argparse
import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parents[1])
    from installer.environment import run_with_tools

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", metavar="OUT", type=Path, help="the folder given to build.py")
    sys.exit(run_with_tools("installer.trying", parser.parse_args().out.resolve()))
