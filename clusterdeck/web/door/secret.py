"""The secret of a data folder, which every server process on that folder signs with."""

import contextlib
import os
import secrets
import tempfile
from pathlib import Path

from clusterdeck.engine.problems import Problem

NO_SECRET = Problem(
    "Could not keep the server's secret in {path}: {reason}. Make room, or set CLUSTERDECK_HOME."
)
DAMAGED_SECRET = Problem(
    "{path} is damaged. Put it back from a backup, or delete it: then visitors start afresh."
)

_BYTES = 32


def secret(home: Path) -> bytes:
    path = home / "secret"
    try:
        if not path.exists():
            _make(path)
        found = path.read_bytes()
    except OSError as error:
        raise NO_SECRET.error(path=path, reason=error.strerror) from error
    if len(found) != _BYTES:
        raise DAMAGED_SECRET.error(path=path)
    return found


def _make(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    # Only its owner may read a temporary file.
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".partial-") as aside:
        aside.write(secrets.token_bytes(_BYTES))
        aside.flush()
        os.fsync(aside.fileno())
        # A link never replaces a file, so of processes that start together the first one wins.
        with contextlib.suppress(FileExistsError):
            os.link(aside.name, path)
