"""Start Handful from a checkout."""

import runpy
import sys
from pathlib import Path

runpy.run_path(str(Path(__file__).resolve().parent / "app" / "package" / "__init__.py"))

if __name__ == "__main__":
    from handful.app.cli.main import main

    sys.exit(main())
