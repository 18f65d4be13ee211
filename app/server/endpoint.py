"""The endpoint's routes, and the server that runs them."""

import asyncio
import threading
from dataclasses import replace
from typing import TYPE_CHECKING, Self

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from handful.app.server.address import HOST, listen, new_secret
from handful.app.server.answering import Answerer
from handful.app.server.bodies import HOW_TO_ASK, IS_TEXT, is_text, picture_in
from handful.app.server.guards import Gate, Refusal
from handful.core.common.answers import COLUMNS, JSON_COLUMNS
from handful.core.errors import HandfulError
from handful.core.outputs.counts import NESTED, row_of

if TYPE_CHECKING:
    from handful.core.project import Project

IDLE_SECONDS = 3600  # a till keeps its connection between customers
FAREWELL_SECONDS = 2


def _routes(answerer: Answerer) -> Starlette:
    async def classify(request: Request) -> Response:
        content = await picture_in(request)
        try:
            answer = await asyncio.wrap_future(answerer.ask(content))
        except HandfulError as error:
            return JSONResponse({"error": str(error)}, 503)
        if answer.error and is_text(content):
            answer = replace(answer, error=IS_TEXT)
        columns = JSON_COLUMNS if answer.found is None else (*COLUMNS, *NESTED)
        return JSONResponse(row_of(answer, columns), 422 if answer.error else 200)

    async def refuse(request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        lost = error.status_code in (404, 405)
        return Refusal(error.status_code, HOW_TO_ASK if lost else error.detail)

    routes = [Route("/{secret}/classify", classify, methods=["POST"])]
    app = Starlette(routes=routes, exception_handlers={HTTPException: refuse})
    app.router.redirect_slashes = False
    return app


class Endpoint:
    """Answers at `address` until it is closed. Meanwhile `project` is for its use alone.

    It follows what any other `Project`, in this process or another, teaches the same file.
    """

    def __init__(self, project: "Project", port: int | None = None, secret: str = "") -> None:
        secret = secret or new_secret()
        self._listener = listen(port)
        port = int(self._listener.getsockname()[1])
        self.address = f"http://{HOST}:{port}/{secret}"
        self._answerer = Answerer(project)
        config = uvicorn.Config(
            Gate(_routes(self._answerer), port, secret),
            loop="asyncio",
            http="h11",
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="error",
            access_log=False,  # it would hold the secret
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=IDLE_SECONDS,
            timeout_graceful_shutdown=FAREWELL_SECONDS,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(
            target=self._server.run, args=([self._listener],), name="endpoint", daemon=True
        )
        self._thread.start()

    def wait(self) -> None:
        """Until it is closed, or Ctrl+C, which on Windows can't break into an endless wait."""
        while self._thread.is_alive():
            self._thread.join(0.25)

    def close(self) -> None:
        self._server.should_exit = True
        self._thread.join()
        self._listener.close()
        self._answerer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
