"""Start Handful from a checkout."""

import sys
import types
from pathlib import Path

# The code imports `handful.app` and `handful.core`, the names that a wheel installs.
package = types.ModuleType("handful")
package.__path__ = [str(Path(__file__).resolve().parent)]
sys.modules.setdefault("handful", package)

if __name__ == "__main__":
    from handful.app.cli.main import main

    sys.exit(main())
