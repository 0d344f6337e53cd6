"""The server's settings. Each is a flag of `serve` and a CLUSTERDECK_* variable."""

import ipaddress
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any
from urllib.parse import urlsplit

from clusterdeck.engine.problems import Problem

BAD_SETTING = Problem("{name} must be {what}.")


def whole(text: str) -> int:
    if not text.isdecimal():
        raise ValueError("a whole number")
    return int(text)


def _size(text: str) -> int:
    if not (found := re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?([kmgt]?)b?", text.lower(), re.ASCII)):
        raise ValueError("a size such as 500MB or 2GB")
    return int(float(found[1]) * 1000 ** " kmgt".index(found[2] or " "))


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65_535:
        raise ValueError("a number from 0 to 65535")
    return int(text)


def _switch(text: str) -> bool:
    if text.lower() not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise ValueError("1 or 0")
    return text.lower() in ("1", "true", "yes", "on")


def _token(text: str) -> str:
    if not re.fullmatch("[!-~]{12,200}", text):
        raise ValueError("12 to 200 letters, digits or signs, without a space")
    return text


def _public_url(text: str) -> str:
    """As a browser spells it: in small letters, without the usual port, ending in a slash."""
    shape = r"(https?)://([a-z0-9._-]+|\[[0-9a-f:]+\])(?::(\d{1,5}))?((?:/[\w~-][\w.~-]*)*)/?"
    if not (found := re.fullmatch(shape, text, re.IGNORECASE | re.ASCII)):
        raise ValueError("an address such as https://example.org/deck/")
    if found[4] in ("/api", "/assets"):
        raise ValueError("under another path, since clusterdeck uses this one itself")
    scheme, port = found[1].lower(), found[3] and _port(found[3])
    is_usual = port in (None, 443 if scheme == "https" else 80)
    return f"{scheme}://{found[2].lower()}{'' if is_usual else f':{port}'}{found[4]}/"


def setting(default: Any, about: str, read: Callable[[str], Any] = str, shown: str = "") -> Any:
    """`read` turns text into a value, or raises a ValueError that says what it must be."""
    return field(default=default, metadata={"about": about, "read": read, "shown": shown})


@dataclass(frozen=True, slots=True)
class Settings:
    share: bool = setting(False, "let others on the network in, with a join link", _switch)
    host: str = setting("", "listen here; default: 127.0.0.1, or everywhere with --share")
    port: int = setting(8050, "default: 8050; 0 takes a free one", _port)
    token: str = setting("", "share with this token, instead of a new one at each start", _token)
    public_url: str = setting("", "share at this address, such as a proxy's", _public_url, "URL")
    redis: str = setting("", "share results with other server processes through Redis", shown="URL")
    scheduler: str = setting("", "run jobs on this Dask scheduler", shown="ADDRESS")
    visitor_room: int = setting(5 * 10**9, "what a visitor may store; default: 5GB", _size, "SIZE")
    visitor_items: int = setting(20_000, "and in how many items; default: 20000", whole, "N")
    total_room: int = setting(10**11, "what all visitors may store; default: 100GB", _size, "SIZE")
    keep_free: int = setting(
        5 * 10**8, "disk that visitors leave free; default: 500MB", _size, "SIZE"
    )

    @classmethod
    def read(cls, **flags: str | None) -> "Settings":
        """From the environment, unless a flag's text is given."""
        values = {}
        for each in fields(cls):
            given = flags.get(each.name)
            text = os.environ.get(variable(each.name), "") if given is None else given
            try:
                if text:
                    values[each.name] = each.metadata["read"](text)
            except ValueError as error:
                name = variable(each.name) if given is None else flag(each.name)
                raise BAD_SETTING.error(name=name, what=error) from error
        return cls(**values)

    @property
    def interface(self) -> str:
        return self.host.strip("[]") or ("0.0.0.0" if self.share else "127.0.0.1")

    @property
    def is_shared(self) -> bool:
        """Whether others may come in, so that all need the token and each has their own data."""
        is_asked = self.share or self.token or self.public_url
        return bool(is_asked) or not is_loopback(self.interface)

    @property
    def prefix(self) -> str:
        """The path under which browsers see the pages, between slashes."""
        return urlsplit(self.public_url).path or "/"


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def variable(name: str) -> str:
    return f"CLUSTERDECK_{name.upper()}"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return host.lower() == "localhost"
