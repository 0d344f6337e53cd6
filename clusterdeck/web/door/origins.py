"""Keeps other web sites, open in a visitor's browser, away from this server."""

import ipaddress
import re
import socket
from urllib.parse import urlsplit

from werkzeug import Request

from clusterdeck.web.door.refusals import RefusedError, is_page
from clusterdeck.web.settings import Settings, is_loopback

OTHER_HOST = (
    "This server does not answer under that name. Use the address that it printed, or start it "
    "with this address as its --public-url."
)
OTHER_SITE = (
    "This request came from another site, and was refused. Behind a proxy, start clusterdeck "
    "with the proxy's address as its --public-url."
)
NOT_SHARED = (
    "This clusterdeck serves only the computer that it runs on. To let others in, start it with "
    "--share, or behind a proxy with --public-url."
)

_PROXY_HEADERS = "Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP"


def check_source(request: Request, settings: Settings) -> None:
    if not _is_own_name(host_name(request), settings):
        raise RefusedError(400, OTHER_HOST)
    if _is_from_other_site(request, settings):
        raise RefusedError(403, OTHER_SITE)
    # Another WSGI server may listen more widely than the settings say. A Unix socket has no peer.
    if not settings.is_shared and (
        not is_loopback(request.remote_addr or "localhost")
        or any(name in request.headers for name in _PROXY_HEADERS)
    ):
        raise RefusedError(403, NOT_SHARED)


def host_name(request: Request) -> str:
    """Without its port. Empty where the Host header is missing or malformed."""
    shape = r"(?:([a-z0-9._-]+)|\[([0-9a-f:.]+)\])(?::[0-9]{1,5})?"
    found = re.fullmatch(shape, request.headers.get("Host", "").lower())
    return found[1] or found[2] if found else ""


def _is_own_name(name: str, settings: Settings) -> bool:
    """A site can point a name of its own at this server, and then read it as its own origin."""
    if is_loopback(name):
        return True
    if not name or not settings.is_shared:
        return False
    try:
        # No site can do that with an address.
        return bool(ipaddress.ip_address(name))
    except ValueError:
        computer = socket.gethostname().lower()
        public = urlsplit(settings.public_url).hostname
        return name in (public, settings.host.lower(), computer, f"{computer.split('.')[0]}.local")


def _is_from_other_site(request: Request, settings: Settings) -> bool:
    headers = request.headers
    own = f"{request.scheme}://{headers['Host'].lower()}"
    public = "/".join(settings.public_url.split("/")[:3])
    if headers.get("Origin", own) not in (own, public or own):
        return True
    # Browsers send these to loopback and over https. A link from elsewhere may open a page.
    opens_page = request.method == "GET" and headers.get("Sec-Fetch-Mode") == "navigate"
    is_foreign = headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
    return is_foreign and not (opens_page and is_page(request.path))
