"""What the standalone app's programs run."""

import sys

from handful.core.common import child, standalone

standalone.hide_own_libraries()
if sys.argv[1:] == [child.ARGUMENT]:
    child.serve()
else:
    from handful.app.cli.main import main

    sys.exit(main())
