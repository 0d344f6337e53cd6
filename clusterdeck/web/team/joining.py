"""The way in, which works without the redis package."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import flask_caching
from flask import Flask

from clusterdeck.engine.problems import Problem
from clusterdeck.engine.running.cache import Cache
from clusterdeck.web.door.secret import secret

if TYPE_CHECKING:
    from clusterdeck.web.team.member import Member

NO_EXTRA = Problem("--redis needs the redis package. Install it with: pip install redis")


def join(url: str, home: Path) -> "Member":
    if find_spec("redis") is None:
        raise NO_EXTRA.error()
    from clusterdeck.web.team.member import Member

    return Member(url, secret(home))


def cache_of(server: Flask, member: "Member | None") -> Cache:
    backend, arguments = ("MemoryAndRedis", [member.results]) if member else ("BoundedMemory", [])
    config = {
        "CACHE_TYPE": f"clusterdeck.web.drawings.cache_backend.{backend}",
        "CACHE_ARGS": arguments,
    }
    # The back end itself, because drawings run outside Flask's application context.
    with server.app_context():
        return flask_caching.Cache(server, config=config).cache
