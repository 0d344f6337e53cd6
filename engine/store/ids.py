"""The names of stored things. To know one is to be allowed to read the thing.

An id is its owner's space (none for the local user), a random part, and a check of the content
under that random part. So it cannot be guessed, damage shows, and a link to something deleted
does not come back to life when the same is stored again.

An old id is a plain hash, which whoever guesses the content can work out. Only the local user may
use one as it is; for others it needs a seal.
"""

import hashlib
import hmac
import re
import secrets

SPACE, _RANDOM, _CHECK = 12, 20, 12
_OLD = _SEAL = 20

_OWN = _RANDOM + _CHECK
_LENGTHS = SPACE + _OWN, _OLD + _SEAL, _OWN, _OLD
ANY = "(?:" + "|".join(f"[0-9a-f]{{{length}}}" for length in _LENGTHS) + ")(?![0-9a-f])"
OLD = f"[0-9a-f]{{{_OLD}}}(?![0-9a-f])"
# Stands before a long value's id in a URL, also in a query that is carried inside another.
TEXT_SIGN = r"(?:\*|%(?:25)*2[Aa])"

is_id, is_old = re.compile(ANY).fullmatch, re.compile(OLD).fullmatch


def space_of(visitor: str) -> str:
    """Goes into links, so it must not give the visitor's cookie away."""
    return visitor and hashlib.sha256(visitor.encode()).hexdigest()[:SPACE]


def space_in(name: str) -> str:
    return name[:SPACE] if len(name) == SPACE + _OWN else ""


def new(space: str, digest: bytes) -> str:
    random = secrets.token_hex(_RANDOM // 2)
    return space + random + _check(random, digest)


def fits(name: str, digest: bytes) -> bool:
    """Whether `new` made this id for content with this digest."""
    return mark(name) == _check(name[-_OWN:-_CHECK], digest)


def mark(name: str) -> str:
    """The end of an id, by which its owner can find the thing and nobody can open it."""
    return unsealed(name)[-_CHECK:]


def old(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:_OLD]


def sealed(name: str, secret: bytes) -> str:
    if not (secret and is_old(name)):
        return name
    return name + hmac.digest(secret, f"old id {name}".encode(), "sha256").hex()[:_SEAL]


def unsealed(name: str) -> str:
    return name[:_OLD] if len(name) == _OLD + _SEAL else name


def _check(random: str, digest: bytes) -> str:
    return hashlib.sha256(random.encode() + digest).hexdigest()[:_CHECK]
