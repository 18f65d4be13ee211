"""Where the endpoint listens, and the secret that completes its address."""

import errno
import os
import re
import secrets
import socket
from contextlib import suppress
from pathlib import Path

from handful.core.errors import HandfulError

HOST = "127.0.0.1"
USUAL_PORT = 8437


def new_secret() -> str:
    return secrets.token_hex(16)


def kept_secret(file: Path) -> str:
    """The secret in `file`, which is made if need be, for its owner's eyes alone."""
    try:
        with suppress(FileExistsError):
            made = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
            with os.fdopen(made, "w") as stream:
                stream.write(f"{new_secret()}\n")
        with file.open(encoding="utf-8-sig", errors="replace") as stream:
            secret = stream.read(1000).strip()
    except OSError as error:
        raise HandfulError(f"Could not keep the secret in {file}: {error.strerror}.") from error
    if not re.fullmatch(r"[A-Za-z0-9_-]{20,200}", secret):
        raise HandfulError(
            f"{file} holds no secret: that is 20 to 200 letters, digits, - or _, as UTF-8. "
            "Name a file that does not exist yet, and one is made."
        )
    return secret


def listen(port: int | None) -> socket.socket:
    """On loopback only. Port 0 is any; None is the usual one, or any if that is taken."""
    if port is None:
        with suppress(HandfulError):
            return listen(USUAL_PORT)
        return listen(0)
    if not 0 <= port < 2**16:
        raise HandfulError("A port is a number from 0 to 65535.")
    try:
        listener = socket.create_server((HOST, port), backlog=512)
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else "is not allowed"
        raise HandfulError(f"Port {port} {cause}. Free it, or choose another.") from error
    # Connections inherit this. Without it an answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def curl_line(address: str) -> str:
    # PowerShell's own `curl` is another program, and it reads a bare @ as an operator.
    program = "curl.exe" if os.name == "nt" else "curl"
    # Otherwise curl hands the picture and the secret to any proxy that the environment names.
    return f'{program} --noproxy {HOST} --data-binary "@photo.jpg" {address}/classify'
