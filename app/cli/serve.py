"""`serve`."""

import argparse
from contextlib import suppress
from pathlib import Path

from handful.app.cli.console import (
    Commands,
    clear_progress,
    opened,
    project_command,
    say,
    terminal_job,
)
from handful.app.server.address import USUAL_PORT, curl_line, kept_secret


def register(commands: Commands) -> None:
    serve = project_command(commands, "serve", "answer other programs on this computer", _serve)
    serve.add_argument(
        "--port", type=int, metavar="N", help=f"0 is any; by default {USUAL_PORT} if that is free"
    )
    serve.add_argument(
        "--secret-file",
        metavar="FILE",
        type=Path,
        help="keep the secret here, so that the address is the same every time",
    )


def _serve(options: argparse.Namespace) -> int:
    from handful.app.server.endpoint import Endpoint

    port, secret = options.port, ""
    with opened(options) as project:
        if options.secret_file:
            secret = kept_secret(options.secret_file.expanduser())
            port = USUAL_PORT if port is None else port
        project.load_backbone(terminal_job())
        with Endpoint(project, port, secret) as endpoint, suppress(KeyboardInterrupt):
            clear_progress()
            print(endpoint.address, flush=True)
            say(f"Ask with: {curl_line('<address>')}\nCtrl+C stops.")
            endpoint.wait()
    return 0
