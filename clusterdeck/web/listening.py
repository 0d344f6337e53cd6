"""The production server that takes the browsers' connections."""

import logging
from typing import Any

from flask import Flask
from waitress.server import create_server

from clusterdeck.engine.reading.limits import MAX_BYTES

_REQUEST_THREADS = 16
# At the default of 8 kB, a large upload is mostly turns of the server's loop.
_RECEIVED_AT_ONCE = 2**18


def listen(app: Flask, host: str, port: int, sockets: dict[int, Any] | None = None) -> Any:
    """A production server that is ready to `run`. It keeps its open sockets in `sockets`."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    return create_server(
        app,
        sockets,
        host=host,
        port=port,
        threads=_REQUEST_THREADS,
        connection_limit=1000,
        asyncore_use_poll=True,
        # waitress spools a large body to disk, and refuses one that is as long as its limit.
        max_request_body_size=MAX_BYTES + 1,
        recv_bytes=_RECEIVED_AT_ONCE,
    )
