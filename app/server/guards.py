"""Who may ask."""

import asyncio
import secrets
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from handful.app.server.address import HOST

LINGER_SECONDS = 5.0


class Refusal(JSONResponse):
    """Sent at once, whatever is left of the body.

    That rest is then thrown away for a while: a client that is still sending when the connection
    closes would see only a reset, and never the reason.
    """

    def __init__(self, status: int, reason: str) -> None:
        super().__init__({"error": reason}, status)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = [*self.raw_headers, (b"connection", b"close")]
        await send({"type": "http.response.start", "status": self.status_code, "headers": headers})
        await send({"type": "http.response.body", "body": self.body, "more_body": True})
        with suppress(TimeoutError):
            async with asyncio.timeout(LINGER_SECONDS):
                while (await asyncio.wait_for(receive(), 0.25)).get("more_body"):
                    pass
        await send({"type": "http.response.body"})


class Gate:
    """Lets through only requests that know the secret and come from no web page."""

    def __init__(self, app: ASGIApp, port: int, secret: str) -> None:
        self._app, self._secret = app, secret.encode()
        endings = (f":{port}", "") if port == 80 else (f":{port}",)
        self._hosts = {name + ending for name in (HOST, "localhost") for ending in endings}
        self._origins = {f"http://{host}" for host in self._hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._refusal(scope) or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Refusal | None:
        headers = Headers(scope=scope)
        # A web page can reach loopback under a name of its own, by having that name point here.
        if headers.get("host", "").lower() not in self._hosts:
            return Refusal(403, f"The Host header must name {HOST} or localhost, with the port.")
        if not self._origins.issuperset(headers.getlist("origin")):
            return Refusal(403, "Requests from web pages are refused.")
        given = scope["raw_path"].removeprefix(b"/").partition(b"/")[0]
        if not secrets.compare_digest(given, self._secret):
            return Refusal(404, "That is not the endpoint's address. It includes a secret.")
        return None
