"""Bytes under ids, as one visitor may use them: read what they can name, change only their own."""

import contextlib
import hmac
import os
import random
import time
from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import IO

import xxhash

from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.reading.unpack import file_bytes
from clusterdeck.engine.store import folders, ids
from clusterdeck.engine.store.folders import PARTIAL, Kind
from clusterdeck.engine.store.room import Quota

_GONE = "that is not stored here: it was deleted, or the link is from another server."
NO_SUCH_DATA = Problem(f"This link names data {_GONE} Load the file again on the Data page.")
NO_SUCH_TEXT = Problem(f"This link names a selection {_GONE} Select the rows again.")
NO_SUCH_ANALYSIS = Problem(f"This link names an analysis {_GONE} Drop its file on this page.")
NOT_HANDED_OUT = Problem(
    "This link is of an older kind, which only opens for whoever runs this server. Ask them to "
    "open it and to send you the address that their browser then shows."
)
DAMAGED = Problem("The stored {what} that this link names is damaged. {way_out}")
CANNOT_STORE = Problem(
    "Could not store the data in {folder}: {reason}. Make room, or set CLUSTERDECK_HOME."
)
CANNOT_DELETE = Problem("Not everything could be deleted: {reason}. Try again.")
SERVER_CANNOT_STORE = Problem(
    "The server could not store this: {reason}. What was stored before is unchanged. Delete "
    "something under My data on the Data page, or tell whoever runs the server."
)

_MISSING = {"selections": NO_SUCH_TEXT, "analyses": NO_SUCH_ANALYSIS}
_MENDING = {
    "datasets": ("recipe", "Open another recipe of the file under My data on the Data page."),
    "selections": ("selection", "Select the rows again."),
    "analyses": ("analysis", "Save it again, or drop a downloaded copy on this page."),
}
_RESERVING_TRIES, _RESERVING_PAUSE = 5, 0.05


def missing(kind: Kind) -> InputError:
    return _MISSING.get(kind, NO_SUCH_DATA).error()


def damaged(kind: Kind) -> InputError:
    what, way_out = _MENDING.get(kind, ("file", "Whoever stored it can load it again to mend it."))
    return DAMAGED.error(what=what, way_out=way_out)


def content_of(path: Path, kind: Kind) -> bytes:
    """Checked against its id. No refusal names the path."""
    try:
        content = file_bytes(path)
    except InputError as error:
        raise (damaged if path.exists() else missing)(kind) from error
    if not (ids.is_old(path.stem) or ids.fits(path.stem, xxhash.xxh3_128_digest(content))):
        raise damaged(kind)
    return content


@dataclass(frozen=True)
class Shelves:
    home: Path
    _: KW_ONLY
    # Empty for the local user, who has no quota.
    visitor: str = ""
    quota: Quota | None = None
    # Seals old ids on a shared server.
    secret: bytes = field(default=b"", repr=False)

    @property
    def space(self) -> str:
        return ids.space_of(self.visitor)

    @property
    def folder(self) -> Path:
        return folders.folder_of(self.home, self.space)

    def owns(self, name: str) -> bool:
        return bool(ids.is_id(name)) and ids.space_in(name) == self.space

    def sealed(self, name: str) -> str:
        """The id in the form that others can open."""
        return ids.sealed(name, self.secret)

    def find(self, kind: Kind, name: str) -> Path | None:
        """Names come from URLs, so only an id is ever made into a path."""
        if not ids.is_id(name):
            return None
        plain = ids.unsealed(name)
        is_sealed = name != plain and hmac.compare_digest(name, self.sealed(plain))
        # Before a look at the disk, so that it does not tell what is there.
        if self.visitor and ids.is_old(plain) and not is_sealed:
            raise NOT_HANDED_OUT.error()
        folder = folders.folder_of(self.home, ids.space_in(name))
        path = folder / kind / f"{plain}{folders.suffix(kind)}"
        return path if path.is_file() else None

    def get(self, kind: Kind, name: str) -> bytes:
        if (path := self.find(kind, name)) is None:
            raise missing(kind)
        return content_of(path, kind)

    def remove(self, kind: Kind, name: str) -> None:
        if self.owns(name) and (path := self.find(kind, name)):
            try:
                path.with_suffix(".json").unlink(missing_ok=True)
                path.unlink(missing_ok=True)
            except OSError as error:
                raise CANNOT_DELETE.error(reason=str(error.strerror).lower()) from error

    def put(self, kind: Kind, content: bytes) -> str:
        """What is there already keeps its id, and needs no room."""
        return self.known(kind, content) or self.put_chunks(kind, [content], len(content))

    def known(self, kind: Kind, content: bytes) -> str | None:
        """The id of an own, undamaged thing with this content."""
        name = self._alike(kind, xxhash.xxh3_128_digest(content))
        with contextlib.suppress(InputError):
            return name if name and self.get(kind, name) == content else None
        return None

    def put_chunks(self, kind: Kind, chunks: Iterable[bytes], size: int) -> str:
        """Write aside and then rename, so nothing is ever half there. `size` is what to reserve."""
        digest = xxhash.xxh3_128()
        self.check_room(size)
        with self.aside() as partial:
            with partial.open("wb") as out:
                self._reserve(out, size)
                for chunk in chunks:
                    digest.update(chunk)
                    out.write(chunk)
                if (written := out.truncate()) > size:
                    self._reserve(out, written)
                os.fsync(out.fileno())
            # It takes the place of an equal one, which mends that if it is damaged.
            if kind == "waiting" and self._alike("files", digest.digest()):
                kind = "files"
            name = self._alike(kind, digest.digest()) or ids.new(self.space, digest.digest())
            partial.replace(self.shelf(kind) / f"{name}{folders.suffix(kind)}")
        return name

    def check_room(self, size: int) -> None:
        with self.failing_clearly():
            if refusal := self._refusal(size, is_reserved=False):
                raise refusal

    def shelf(self, kind: str) -> Path:
        (self.folder / kind).mkdir(parents=True, exist_ok=True, mode=0o700)
        return self.folder / kind

    @contextlib.contextmanager
    def aside(self) -> Iterator[Path]:
        """A free path, at which nothing is left afterwards."""
        with self.failing_clearly():
            partial = self.shelf(PARTIAL) / ids.new(self.space, b"")
            try:
                yield partial
            finally:
                partial.unlink(missing_ok=True)

    @contextlib.contextmanager
    def failing_clearly(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            problem = SERVER_CANNOT_STORE if self.visitor else CANNOT_STORE
            raise problem.error(folder=self.home, reason=str(error.strerror).lower()) from error

    def _alike(self, kind: Kind, digest: bytes) -> str | None:
        names = folders.lying(self.folder, kind)
        return next((name for name in names if ids.fits(name, digest)), None)

    def _refusal(self, size: int, is_reserved: bool) -> InputError | None:
        quota = self.quota if self.visitor else None
        return quota.refusal(self.home, self.folder, size, is_reserved) if quota else None

    def _reserve(self, out: IO[bytes], size: int) -> None:
        """Writes that begin together may all see each other, so each backs off and tries again."""
        written = out.tell()
        for tries_left in reversed(range(_RESERVING_TRIES)):
            out.truncate(size)
            if not (refusal := self._refusal(size, is_reserved=True)):
                return
            if written or not tries_left:
                raise refusal
            out.truncate(0)
            folders.sweep_all(self.home)
            time.sleep(random.uniform(0, _RESERVING_PAUSE))
