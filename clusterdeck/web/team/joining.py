"""The way in, which works without the redis package."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from clusterdeck.engine.problems import Problem
from clusterdeck.web.door.secret import secret

if TYPE_CHECKING:
    from clusterdeck.web.team.member import Member

NO_EXTRA = Problem("--redis needs the redis package. Install it with: pip install redis")


def join(url: str, home: Path) -> "Member":
    if find_spec("redis") is None:
        raise NO_EXTRA.error()
    from clusterdeck.web.team.member import Member

    return Member(url, secret(home))
