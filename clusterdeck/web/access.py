"""Who may come in."""

from pathlib import Path
from typing import Any

from flask import Flask, abort, g, redirect, request

from clusterdeck.engine.problems import Problem
from clusterdeck.web.secret import secret
from clusterdeck.web.settings import Settings
from clusterdeck.web.visitors import LOCAL_USER, Keys, new_visitor

NO_TOKEN = Problem(
    "Server processes that work together need the same token. Set CLUSTERDECK_TOKEN."
)


def guard(server: Flask, settings: Settings, home: Path) -> None:
    if settings.is_shared and not settings.token:
        raise NO_TOKEN.error()
    keys = Keys(secret(home), settings.token) if settings.is_shared else None
    if keys is None:
        server.config["TRUSTED_HOSTS"] = ["127.0.0.1", "localhost", "[::1]"]

    @server.after_request
    def declare_types(response: Any) -> Any:
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response

    @server.before_request
    def admit() -> Any:
        if keys is None or request.path == "/healthz":
            g.visitor = LOCAL_USER
        elif keys.is_token(request.args.get("token", "")):
            response = redirect(request.path)
            for name, value in keys.cookies(keys.known(request.cookies) or new_visitor()).items():
                response.set_cookie(name, value, httponly=True, samesite="Lax")
            return response
        elif (found := keys.admitted(request.cookies)) is None:
            abort(401)
        else:
            g.visitor = found
        return None
