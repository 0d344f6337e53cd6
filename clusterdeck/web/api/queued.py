"""Routes that compute in their request's own thread take their turn like a drawing."""

import functools
from collections.abc import Callable
from typing import ParamSpec

from flask import Response, request

from clusterdeck.engine.running.jobs import CancelledError
from clusterdeck.web.door.refusals import RefusedError
from clusterdeck.web.door.visitors import visitor
from clusterdeck.web.drawings.tabs import Tabs

P = ParamSpec("P")

STOPPED = "The work was stopped, because the connection or the server was closing. Try again."


def in_turn(tabs: Tabs, route: Callable[P, Response]) -> Callable[P, Response]:
    @functools.wraps(route)
    def queued(*args: P.args, **kwargs: P.kwargs) -> Response:
        has_left = request.environ.get("waitress.client_disconnected", lambda: False)
        try:
            with tabs.turn(visitor(), has_left):
                return route(*args, **kwargs)
        except CancelledError as error:
            raise RefusedError(503, STOPPED) from error

    return queued
