"""The production server that takes the browsers' connections.

waitress spools a whole body to disk before the app sees its request, and stops accepting when
it is full. So each request's headers are shown to the door first, and strangers make way.
"""

import copy
import logging
import sys
import threading
from typing import Any

from flask import Flask
from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import BaseWSGIServer, create_server

from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading.limits import MAX_BYTES
from clusterdeck.web.door.access import door_of
from clusterdeck.web.running.spool import Spool

# Most of them sleep, while a picture is drawn or a download waits for its turn.
_REQUEST_THREADS = 96
# A browser opens six, and Windows watches 512 at most.
MOST_CONNECTIONS = 480
_MOST_STRANGERS = 200
# At the default of 8 kB, a large upload is mostly turns of the server's loop.
_RECEIVED_AT_ONCE = 2**18


class _Discarded(OverflowableBuffer):
    """A body that the app will refuse. It is read to its end, or the refusal would be lost."""

    def append(self, s: bytes) -> None:
        pass


class _Request(HTTPRequestParser):
    # Whose upload is on its way into the temporary folder.
    uploader = ""

    def __init__(self, channel: "_Connection") -> None:
        super().__init__(channel.adj)
        self._channel = channel

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        server: Any = self._channel.server
        environ = {f"HTTP_{name}": value for name, value in self.headers.items()} | {
            "REQUEST_METHOD": self.command,
            "PATH_INFO": self.path,  # type: ignore[attr-defined]
            "REMOTE_ADDR": self._channel.addr[0],
            "wsgi.url_scheme": "http",
        }
        visitor, most = server.door.sender(environ)
        self._channel.is_stranger, is_upload = not most, most == MAX_BYTES
        if not most:
            # Or answers that are never read would pile up, and hold a thread.
            self.headers = {**self.headers, "CONNECTION": "close"}
        if self.chunked:
            # Its length is not known, so only the whole quota can bound it.
            most = min(most, server.door.settings.visitor_room) if visitor and is_upload else most
            self.adj = copy.copy(self.adj)
            self.adj.max_request_body_size = most + 1
        if self.body_rcv is not None:
            kept = _Discarded if self.content_length > most else Spool
            self.body_rcv.buf = body = kept(self.adj.inbuf_overflow)
            is_spooled = self.content_length >= self.adj.inbuf_overflow
            if visitor and is_upload and is_spooled and isinstance(body, Spool):
                self._ask_for_room(server, visitor, body)

    def _ask_for_room(self, server: Any, visitor: str, body: Spool) -> None:
        arriving = [each.request for each in list(server.active_channels.values())]
        others = sum(each.content_length for each in arriving if each and each.uploader == visitor)
        try:
            server.door.check_room(visitor, self.content_length + others)
            self.uploader = visitor
        except InputError as error:
            body.refuse(400, str(error))


class _Connection(HTTPChannel):
    is_stranger = True

    def __init__(self, server: Any, *arguments: Any, **named: Any) -> None:
        _make_room(list(server.active_channels.values()))
        super().__init__(server, *arguments, **named)

    def parser_class(self, _: object) -> _Request:  # type: ignore[override]
        return _Request(self)


def _make_room(connections: list[_Connection]) -> None:
    """Close the oldest stranger's, or else the longest unused, which a browser opens again."""
    waiting = [each for each in connections if not each.requests]
    strangers = [each for each in waiting if each.is_stranger]
    if len(strangers) >= _MOST_STRANGERS:
        min(strangers, key=lambda each: each.creation_time).handle_close()
    elif len(connections) >= MOST_CONNECTIONS:
        unused = [each for each in waiting if not (each.request or each.total_outbufs_len)]
        if spare := unused or strangers:
            min(spare, key=lambda each: each.last_activity).handle_close()


def _allow_files() -> None:
    """Each connection is an open file, of which macOS allows 256 unless it is asked for more."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 4 * MOST_CONNECTIONS
        if 0 <= soft < wanted:
            allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))


def listen(app: Flask, host: str, port: int, sockets: dict[int, Any] | None = None) -> Any:
    """A production server that is ready to `run`. It keeps its open sockets in `sockets`."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    _allow_files()
    sockets = {} if sockets is None else sockets
    server = create_server(
        app,
        sockets,
        host=host,
        port=port,
        threads=_REQUEST_THREADS,
        connection_limit=MOST_CONNECTIONS + 20,
        asyncore_use_poll=True,
        # Reading on tells a request that its browser has gone.
        channel_request_lookahead=1,
        # The door reads them itself.
        clear_untrusted_proxy_headers=False,
        # waitress refuses a body that is as long as its limit.
        max_request_body_size=MAX_BYTES + 1,
        # An answer is in memory already, and must not fail on a full disk.
        outbuf_overflow=2**40,
        recv_bytes=_RECEIVED_AT_ONCE,
    )
    # A name may stand for several addresses, each with a listener of its own.
    for listener in sockets.values():
        if isinstance(listener, BaseWSGIServer):
            vars(listener).update(channel_class=_Connection, door=door_of(app))
    return server


class BackgroundServer:
    """Serves on a free port of this computer alone, from a thread of its own."""

    def __init__(self, app: Flask) -> None:
        self._sockets: dict[int, Any] = {}
        self._server = listen(app, "127.0.0.1", 0, self._sockets)
        self.port: int = self._server.effective_port
        self._thread = threading.Thread(target=self._server.run, name="clusterdeck", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._server.trigger.pull_trigger(self._hang_up)
        self._thread.join()
        self._server.task_dispatcher.shutdown()
        # Last, as it closes the trigger, which this thread and every request write to.
        self._server.close()

    def _hang_up(self) -> None:
        """Only the server's own thread may touch its connections. Without sockets, it ends."""
        for connection in list(self._server.active_channels.values()):
            connection.handle_close()
        self._sockets.clear()
