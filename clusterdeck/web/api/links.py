"""Links that others can open: the server's address on the network, and a view's QR code."""

import ipaddress
import socket
from collections.abc import Callable
from urllib.parse import urlencode

from flask import Blueprint, Response, jsonify, request
from pydantic import BaseModel, Field

from clusterdeck.engine.store import Store
from clusterdeck.pages.handing.given_away import given_away
from clusterdeck.web.door.origins import host_name
from clusterdeck.web.door.visitors import visitor
from clusterdeck.web.settings import Settings, is_loopback

EVERYWHERE = "0.0.0.0", "::"

# How the names of containers', virtual machines' and tunnels' interfaces begin.
_VIRTUAL = (
    *("docker", "br-", "bridge", "veth", "virbr", "lxc", "lxd", "podman", "cni"),
    *("vmnet", "vmware", "vbox", "virtualbox"),
    *("tun", "tap", "utun", "wg", "ppp", "tailscale", "zt"),
)
# What the largest QR code holds.
_MOST_CODED_BYTES = 2953


class _View(BaseModel):
    page: str = Field(pattern="^[a-z_-]{0,40}$")
    query: dict[str, str] = {}
    with_code: bool = False


def network_hosts(interface: str) -> list[str]:
    """Under which others may reach a server that listens there, the likeliest first."""
    if interface not in EVERYWHERE:
        return [interface]
    import psutil

    family = socket.AF_INET6 if interface == "::" else socket.AF_INET
    running = {name for name, state in psutil.net_if_stats().items() if state.isup}
    found = [
        (name.lower().startswith(_VIRTUAL), address.address)
        for name, addresses in psutil.net_if_addrs().items()
        for address in addresses
        if name in running and address.family == family and _is_routed(address.address)
    ]
    found.sort(key=lambda each: each[0])
    return [address for _, address in found] or [local_host(interface)]


def local_host(interface: str) -> str:
    return {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(interface, interface)


def base_url(host: str, port: int | str) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/"


def links(settings: Settings, store_of: Callable[[str], Store]) -> Blueprint:
    api = Blueprint("links", __name__)

    @api.post("/api/link")
    def link() -> Response:
        view = _View.model_validate(request.get_json())
        base, token = _base(settings), {"token": settings.token} if settings.is_shared else {}
        plain, join = (
            f"{base}{view.page}?{urlencode(query)}".removesuffix("?")
            for query in (view.query, view.query | token)
        )
        code = _code(join) if view.with_code else None
        gives = given_away(store_of(visitor()), view.query) if settings.is_shared else ""
        return jsonify(
            plain=plain, join=join, base=base, token=settings.token, code=code, gives=gives
        )

    return api


def _base(settings: Settings) -> str:
    """The presenter's own address is of no use to others where it is the loopback one."""
    if settings.public_url:
        return settings.public_url
    if is_loopback(host_name(request)) and not is_loopback(settings.interface):
        return base_url(network_hosts(settings.interface)[0], request.environ["SERVER_PORT"])
    return request.host_url


def _code(text: str) -> str | None:
    import segno

    if len(text.encode()) > _MOST_CODED_BYTES:
        return None
    # A screen has no smudges, and little correction makes larger squares for the back row.
    code = segno.make_qr(text, error="L", encoding="utf-8")
    return code.svg_data_uri(light="#fff", omitsize=True)


def _is_routed(text: str) -> bool:
    address = ipaddress.ip_address(text)
    return not (address.is_loopback or address.is_link_local)
