"""Files that appear whole or not at all."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from clusterdeck.engine.problems import Problem

CANNOT_SAVE = Problem("Could not save the {what} as {path}: {reason}. Choose another place.")


@contextlib.contextmanager
def written(path: str | os.PathLike[str], what: str) -> Iterator[IO[bytes]]:
    """Written aside and then renamed, so that the file is never half there."""
    target = Path(path).expanduser().resolve()
    try:
        if (given := Path(path)).exists() and not given.is_file():
            # A pipe or a device, such as /dev/stdout, must not be replaced.
            with given.open("wb") as out:
                yield out
            return
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".partial-") as aside:
            partial = Path(aside, "content")
            with partial.open("wb") as out:
                yield out
                out.flush()
                os.fsync(out.fileno())
            with contextlib.suppress(FileNotFoundError):
                shutil.copymode(target, partial)  # A private file stays private.
            partial.replace(target)
    except OSError as error:
        raise CANNOT_SAVE.error(what=what, path=path, reason=error.strerror) from error
