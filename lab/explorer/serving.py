"""`view`: serving the explorer to this machine alone."""

import errno
import html
import os
import socket
import threading
import webbrowser
from collections.abc import Iterable
from typing import Any, Self

from flask import Flask
from werkzeug.serving import WSGIRequestHandler, make_server

from ...kernel import BadInput
from ...replay import Log, open_log
from ..registry import Plugin, Registry
from .app import make_app
from .pictures import Gallery

HOST, PORT = "127.0.0.1", 8765


def view(
    log: str | os.PathLike[str] | Log,
    port: int = PORT,
    *,
    plugins: Iterable[Plugin] = (),
    browser: bool = True,
) -> "Explorer":
    """Serve the explorer in the background, and open it in a browser. Port 0 takes any free one.

    A notebook can go on working meanwhile. A script keeps the page alive with `view(log).wait()`.
    """
    app = make_app(open_log(log), Gallery(Registry(plugins)))
    explorer = Explorer(app, port)
    if browser:  # a browser in the terminal would not return, and so must not hold up the caller
        threading.Thread(target=webbrowser.open, args=[explorer.url], daemon=True).start()
    return explorer


class _Quiet(WSGIRequestHandler):
    def log_request(self, *_: Any, **__: Any) -> None:
        """A drag of the slider is hundreds of requests."""


class Explorer:
    """A server that is running, until it is closed or the process ends."""

    def __init__(self, app: Flask, port: int) -> None:
        # Bound here, because werkzeug answers a busy port by ending the process.
        with _listen(port) as bound:
            self.url = f"http://{HOST}:{bound.getsockname()[1]}/"
            self._server = make_server(
                HOST, port, app, threaded=True, request_handler=_Quiet, fd=bound.fileno()
            )
        self._thread = threading.Thread(target=self._server.serve_forever, args=[0.1], daemon=True)
        self._thread.start()

    def wait(self) -> None:
        """Until Ctrl-C."""
        while self._thread.is_alive():
            self._thread.join(0.5)  # Windows does not interrupt a wait that has no limit

    def close(self) -> None:
        self._server.shutdown()
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"The explorer is at {self.url}"

    def _repr_html_(self) -> str:
        url = html.escape(self.url)
        return f'The explorer is at <a href="{url}" target="_blank">{url}</a>'


def _listen(port: int) -> socket.socket:
    if not 0 <= port < 2**16:
        raise BadInput(f"the port must be from 0 to 65535, not {port}.")
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        why = (
            "it is in use, perhaps by another explorer"
            if error.errno == errno.EADDRINUSE
            else os.strerror(error.errno or 0).lower()
        )
        raise BadInput(
            f"cannot listen on port {port}: {why}. Choose another with --port, or any free one"
            " with --port 0."
        ) from error
