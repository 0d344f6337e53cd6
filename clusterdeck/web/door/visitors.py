"""Who is asking: the cookies that tell a visitor, and that they were let in."""

import hmac
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field

from flask import g

# The one user of a server that is not shared, and whoever started one that is.
LOCAL_USER = ""

# They can be read off a wall: no 0, 1, i, l or o.
_LETTERS = "23456789abcdefghjkmnpqrstuvwxyz"
_RANDOM_TOKEN = re.compile("-".join([f"[{_LETTERS}]{{4}}"] * 4) + "|[0-9a-f]{32,}")


def visitor() -> str:
    """The id of the current request's visitor: 32 hexadecimal digits, or `LOCAL_USER`."""
    found: str = g.visitor
    return found


@dataclass(frozen=True, slots=True)
class Keys:
    """A visitor's id depends on the secret alone, so it outlasts the token that let them in."""

    secret: bytes = field(repr=False)
    token: str = field(repr=False)

    @property
    def owner_key(self) -> str:
        return self._sign("owner key", self.token)

    @property
    def is_random(self) -> bool:
        """Whether the token looks made by `new_token` or `openssl rand`, and not by a person."""
        return bool(_RANDOM_TOKEN.fullmatch(self.token))

    def is_token(self, text: str) -> bool:
        """Forgives what typing adds. Digests are compared, so not even its length shows."""
        expected, typed = self._sign("try", self.token), text.strip()
        return any(_same(self._sign("try", each), expected) for each in (typed, typed.lower()))

    def is_owner_key(self, text: str) -> bool:
        return _same(text, self.owner_key)

    def admitted(self, cookies: Mapping[str, str]) -> str | None:
        """Whom these cookies let in, if anyone."""
        for candidate in LOCAL_USER, self.known(cookies):
            if candidate is not None and _same(
                cookies.get(self._name("pass"), ""), self._pass(candidate)
            ):
                return candidate
        return None

    def known(self, cookies: Mapping[str, str]) -> str | None:
        """The visitor who was here before, perhaps with another token."""
        name, _, signature = cookies.get(self._name("visitor"), "").partition(".")
        return name if _same(signature, self._sign("visitor", name)) else None

    def cookies(self, name: str) -> dict[str, str]:
        admission = {self._name("pass"): self._pass(name)}
        if name == LOCAL_USER:
            return admission
        return admission | {self._name("visitor"): f"{name}.{self._sign('visitor', name)}"}

    def _pass(self, name: str) -> str:
        return self._sign("pass", self.token, name)

    def _name(self, what: str) -> str:
        """Cookies know no ports, and two servers on one computer must not overwrite each other."""
        return f"clusterdeck-{what}-{self._sign('name')[:8]}"

    def _sign(self, *words: str) -> str:
        return hmac.digest(self.secret, "\n".join(words).encode(), "sha256")[:16].hex()


def new_token() -> str:
    """79 bits."""
    return "-".join("".join(secrets.choice(_LETTERS) for _ in range(4)) for _ in range(4))


def new_visitor() -> str:
    return secrets.token_hex(16)


def _same(text: str, other: str) -> bool:
    return hmac.compare_digest(text.encode(), other.encode())
