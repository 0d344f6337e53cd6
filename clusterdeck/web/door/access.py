"""Who may come in: every request passes here first."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from flask import Flask, Response, g, request
from pydantic import ValidationError
from werkzeug import Request

from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.reading.limits import MAX_BYTES
from clusterdeck.web.door.origins import check_source
from clusterdeck.web.door.rates import Rates, rates_of
from clusterdeck.web.door.refusals import KEY_PARAMETERS, RefusedError, answer, view_parameters
from clusterdeck.web.door.secret import secret
from clusterdeck.web.door.visitors import LOCAL_USER, Keys, new_visitor
from clusterdeck.web.settings import Settings

NO_TOKEN = Problem(
    "Server processes that may work together need one token for all. Set CLUSTERDECK_TOKEN."
)
NOT_JOINED = (
    "This server needs a token. Open the join link or scan the QR code of whoever runs it, or "
    "type the token from the end of that link. Cookies must be allowed."
)
WRONG_TOKEN = (
    "That is not this server's token. It may have been started again since the link was made. "
    "Ask whoever runs it for the new link, or type the token from its end."
)
LEFT_OUT = (
    "The server no longer knows this browser, perhaps because it has a new token. Reload the "
    "page to join again. Your data is kept."
)
TOO_LARGE = "This request is larger than the {most:,} bytes that the server takes."

_LARGEST_JSON_BYTES = 4 * 2**20
_UPLOAD = "/api/upload"
_DOWNLOADS = "/download", "/script", "/report"
# The longest that browsers allow. Each page that is opened renews it.
_COOKIE_SECONDS = 400 * 24 * 3600
# A proxy's word for an address can be forged where the proxy can be bypassed, so the proxy
# itself has a limit too, of so many addresses' worth.
_ADDRESSES_PER_PROXY = 10


class Door:
    def __init__(self, settings: Settings, home: Path, rates: Rates) -> None:
        if settings.is_shared and not settings.token:
            raise NO_TOKEN.error()
        self.settings, self._rates = settings, rates
        self.keys = Keys(secret(home), settings.token) if settings.is_shared else None
        # Raises an `InputError` if a visitor has no room for so many bytes.
        self.check_room: Callable[[str, int], None] = lambda visitor, size: None

    def sender(self, environ: dict[str, Any]) -> tuple[str, int]:
        """Who sends a request, and how long its body may be. For a stranger that is 0."""
        asked = Request(environ | {"PATH_INFO": self.inner_path(environ["PATH_INFO"])})
        try:
            check_source(asked, self.settings)
        except RefusedError:
            return "", 0
        found = self.keys.admitted(asked.cookies) if self.keys else LOCAL_USER
        if found is None:
            return "", 0
        return found, MAX_BYTES if asked.path == _UPLOAD else _LARGEST_JSON_BYTES

    def inner_path(self, path: str) -> str:
        """Some proxies take the prefix off, and some leave it on."""
        prefix = self.settings.prefix
        return path[len(prefix) - 1 :] if path.startswith(prefix) else path

    def admit(self) -> Response | None:
        check_source(request, self.settings)
        if self.keys is None:
            g.visitor = LOCAL_USER
        elif request.path != "/healthz":
            found = self.keys.admitted(request.cookies)
            if request.method in ("GET", "HEAD") and request.args.keys() & KEY_PARAMETERS:
                g.visitor = self._join(self.keys, found)
                g.has_joined = True
                return redirected(self.settings, request.path)
            if found is None:
                raise RefusedError(401, NOT_JOINED if request.method == "GET" else LEFT_OUT)
            self._count(found)
            g.visitor = found
        return None

    def set_cookies(self, response: Response) -> Response:
        if self.keys and "visitor" in g and ("has_joined" in g or response.mimetype == "text/html"):
            for name, value in self.keys.cookies(g.visitor).items():
                response.set_cookie(
                    name,
                    value,
                    _COOKIE_SECONDS,
                    path=self.settings.prefix.rstrip("/") or "/",
                    secure=self.settings.public_url.startswith("https:"),
                    httponly=True,
                    # With "Strict", a link in a mail or a chat would open as a stranger's.
                    samesite="Lax",
                )
        return response

    def _join(self, keys: Keys, admitted: str | None) -> str:
        if keys.is_owner_key(request.args.get("owner", "")):
            return LOCAL_USER
        if admitted is not None:
            return admitted
        addresses, is_right = self._addresses(), keys.is_token(request.args.get("token", ""))
        # A guessable token must wait too, or a refusal would tell a right guess from a wrong one.
        if not (is_right and keys.is_random):
            for address, times in addresses.items():
                self._rates.check("guesses", address, times)
        if not is_right:
            for address in addresses:
                self._rates.hit("guesses", address)
            raise RefusedError(401, WRONG_TOKEN)
        if known := keys.known(request.cookies):
            return known
        for address, times in addresses.items():
            self._rates.check("joins", address, times)
            self._rates.hit("joins", address)
        return new_visitor()

    def _addresses(self) -> dict[str, int]:
        """What a stranger's attempts count against, with how many times the limit each has."""
        peer = request.remote_addr or ""
        forwarded = request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip()[:45]
        if self.settings.public_url and forwarded:
            return {f"{forwarded} by {peer}": 1, f"all by {peer}": _ADDRESSES_PER_PROXY}
        return {peer: 1}

    def _count(self, visitor: str) -> None:
        names = ["requests"]
        if request.path == _UPLOAD:
            names.append("uploads")
        elif request.path.endswith(_DOWNLOADS):
            names.append("downloads")
        for name in names:
            self._rates.check(name, visitor)
            self._rates.hit(name, visitor)


def guard(server: Flask, settings: Settings, home: Path) -> None:
    door = server.extensions["door"] = Door(settings, home, rates_of(server))
    server.debug = False  # Whatever FLASK_DEBUG says.
    server.config["MAX_CONTENT_LENGTH"] = _LARGEST_JSON_BYTES
    server.before_request(door.admit)
    server.after_request(door.set_cookies)
    server.register_error_handler(RefusedError, answer)
    for bad_input in InputError, ValidationError:
        server.register_error_handler(bad_input, lambda bad: answer(RefusedError(400, str(bad))))
    server.register_error_handler(
        413, lambda _: answer(RefusedError(413, TOO_LARGE.format(most=_LARGEST_JSON_BYTES)))
    )
    inner = server.wsgi_app

    def without_prefix(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        environ["PATH_INFO"] = door.inner_path(environ.get("PATH_INFO", ""))
        return inner(environ, start_response)

    server.wsgi_app = without_prefix  # type: ignore[method-assign]


def door_of(server: Flask) -> Door:
    found: Door = server.extensions["door"]
    return found


def redirected(settings: Settings, path: str) -> Response:
    """To a path of this server, with the request's view and without its token."""
    query = urlencode(view_parameters())
    target = settings.prefix + quote(path.lstrip("/")) + (query and f"?{query}")
    return Response(status=302, headers={"Location": target}, mimetype="text/plain")
