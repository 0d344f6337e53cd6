"""Uploaded files and their recipes, on disk and never in the evicting cache.

`files/<hash>` is a file exactly as it arrived. `datasets/<id>.json` names a file or a demo and
the recipe that prepares it. Both are named by their content and never change. A file for which
no recipe has worked yet lies in `waiting/`, for a day at most. `analyses/<id>` is a saved
analysis, and `analyses/<id>.json` what a list of them shows.
"""

import contextlib
import hashlib
import json
import os
import re
import tempfile
import time
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import IO, Any

from clusterdeck.engine import dataset
from clusterdeck.engine.dataset import Dataset, Table
from clusterdeck.engine.demos import DEMOS
from clusterdeck.engine.features.stored import written
from clusterdeck.engine.jobs import Job, stage
from clusterdeck.engine.origin import Origin, home
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.reading.glimpse import first_lines
from clusterdeck.engine.reading.limits import check_bytes
from clusterdeck.engine.reading.unpack import UNREADABLE
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.reading import Reading
from clusterdeck.engine.recipe.setting import declared
from clusterdeck.engine.recipe.shaping import Shaping

FORMAT = 2

NO_SUCH_DATA = Problem(
    "This link names data that is not stored here. Load the file again on the Data page."
)
NO_SUCH_TEXT = Problem(
    "This link names a selection that is not stored here. Select the rows again."
)
NO_SUCH_ANALYSIS = Problem(
    "This link names an analysis that is not stored here. Drop its file on this page."
)
NEWER_FORMAT = Problem("This data was stored by a newer clusterdeck. Upgrade to open it.")
CANNOT_STORE = Problem(
    "Could not store the data in {folder}: {reason}. Make room, or set CLUSTERDECK_HOME."
)

_ID_LENGTH = 20
_CHUNK_BYTES = 2**20
_WAITING_SECONDS = 24 * 3600


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    # As the user gave it.
    recipe: Recipe
    file: str | None = None
    demo: str | None = None
    # The kind and the roles as they were inferred when it was stored.
    guessed: tuple[tuple[str, Any], ...] = ()


@dataclass(frozen=True)
class Store:
    home: Path

    @classmethod
    def default(cls) -> "Store":
        return cls(home())

    def receive(self, stream: IO[bytes]) -> str:
        """Put a file on disk without reading it as data, and give its name for `Entry.file`."""
        for path in self.home.glob("waiting/[0-9a-f]*"):
            with contextlib.suppress(OSError):
                if time.time() - path.stat().st_mtime > _WAITING_SECONDS:
                    path.unlink()
        return self._write("waiting", "", _chunks(stream))

    def add_file(self, job: Job, path: Path, recipe: Recipe) -> str:
        """Store a file and give its id. A file that cannot be read is not kept."""
        with _opened(path) as stream:
            file = self.receive(stream)
        try:
            return self.save(job, Entry(path.name, recipe, file))
        except InputError:
            self.discard(file)
            raise

    def discard(self, file: str) -> None:
        """Forget a received file. One that a stored data set uses is not touched."""
        if waiting := self._find("waiting", file):
            waiting.unlink(missing_ok=True)

    def save(self, job: Job, entry: Entry) -> str:
        """Store a recipe, once it has been seen to work, and give its id."""
        resolved = self.prepare(job, entry).recipe
        inferred = (name for name in declared(Shaping) if getattr(entry.recipe, name) is None)
        guessed = ((name, getattr(resolved, name)) for name in inferred)
        entry = replace(entry, guessed=tuple(pair for pair in guessed if pair[1] is not None))
        if entry.file and (waiting := self._find("waiting", entry.file)):
            # Another request may be moving it at this moment.
            with self._folder("files") as folder, contextlib.suppress(FileNotFoundError):
                waiting.replace(folder / entry.file)
        text = json.dumps({"format": FORMAT, **asdict(entry)}, indent=1)
        return self._write("datasets", ".json", [text.encode()])

    def entry(self, data_id: str) -> Entry:
        if data_id in DEMOS:
            return Entry(DEMOS[data_id].title, DEMOS[data_id].recipe, demo=data_id)
        path = self._find("datasets", data_id, ".json")
        if path is None:
            raise NO_SUCH_DATA.error()
        stored = json.loads(path.read_bytes())
        if stored.pop("format") > FORMAT:
            raise NEWER_FORMAT.error()
        guessed = tuple(map(tuple, stored.get("guessed", ())))
        return Entry(**stored | {"recipe": Recipe.of(**stored["recipe"]), "guessed": guessed})

    def open(self, job: Job, data_id: str) -> Dataset:
        return self.prepare(job, self.entry(data_id))

    def table(self, job: Job, entry: Entry) -> Table:
        """The entry's cells, which may be readable even if its recipe does not work."""
        return _table(job, self._source(entry), entry.name, entry.recipe)

    def prepare(self, job: Job, entry: Entry) -> Dataset:
        source, recipe = self._source(entry), entry.recipe
        if entry.guessed:
            with contextlib.suppress(InputError):
                data = _prepared(job, source, entry.name, recipe)
                if all(getattr(data.recipe, name) == value for name, value in entry.guessed):
                    return data
            # This release infers something else, and a link must go on meaning the same.
            recipe = Recipe.of(**asdict(recipe) | dict(entry.guessed))
        return _prepared(job, source, entry.name, recipe)

    def first_lines(self, entry: Entry, encoding: str | None) -> list[str]:
        source = self._source(entry)
        return [] if isinstance(source, str) else first_lines(source.path, encoding)

    def save_text(self, text: str) -> str:
        """Store something that is too long for a URL, and give the id by which one names it."""
        return self._write("selections", "", [text.encode()])

    def text(self, text_id: str) -> str:
        path = self._find("selections", text_id)
        if path is None:
            raise NO_SUCH_TEXT.error()
        return path.read_bytes().decode()

    def received_path(self, file: str) -> Path:
        path = self._find("files", file) or self._find("waiting", file)
        if path is None:
            raise NO_SUCH_DATA.error()
        return path

    def save_analysis(self, content: bytes, name: str, summary: str) -> str:
        analysis_id = self._write("analyses", "", [content])
        listing = {"id": analysis_id, "name": name, "summary": summary, "saved": time.time()}
        self._list(self.listing(analysis_id) | listing)
        return analysis_id

    def link_analysis(self, analysis_id: str, data_id: str) -> None:
        """Note which stored data set it was made from."""
        self._list(self.listing(analysis_id) | {"id": analysis_id, "data": data_id})

    def analysis_path(self, analysis_id: str) -> Path:
        if (path := self._find("analyses", analysis_id)) is None:
            raise NO_SUCH_ANALYSIS.error()
        return path

    def listing(self, analysis_id: str) -> dict[str, Any]:
        path = self._find("analyses", analysis_id, ".json")
        return json.loads(path.read_bytes()) if path else {}

    def listings(self) -> list[dict[str, Any]]:
        """Of every saved analysis, the latest first."""
        found = (self.listing(path.stem) for path in self.home.glob("analyses/*.json"))
        return sorted(filter(None, found), key=lambda each: -each.get("saved", 0))

    def forget_analysis(self, analysis_id: str) -> None:
        for suffix in ".json", "":
            if path := self._find("analyses", analysis_id, suffix):
                path.unlink(missing_ok=True)

    def _list(self, listing: dict[str, Any]) -> None:
        with written(self.home / "analyses" / f"{listing['id']}.json", "analysis") as out:
            out.write(json.dumps(listing).encode())

    def _source(self, entry: Entry) -> "_File | str":
        file = entry.file or ""
        return entry.demo or _File(self.received_path(file), file)

    def _find(self, folder: str, name: str, suffix: str = "") -> Path | None:
        """Names come from URLs, so only a hash is ever made into a path."""
        path = self.home / folder / f"{name}{suffix}"
        return path if re.fullmatch(f"[0-9a-f]{{{_ID_LENGTH}}}", name) and path.is_file() else None

    @contextlib.contextmanager
    def _folder(self, name: str) -> Iterator[Path]:
        try:
            (self.home / name).mkdir(parents=True, exist_ok=True, mode=0o700)
            yield self.home / name
        except OSError as error:
            raise CANNOT_STORE.error(folder=self.home, reason=error.strerror) from error

    def _write(self, folder_name: str, suffix: str, chunks: Iterable[bytes]) -> str:
        """Write aside and then rename to the content's hash, so no file is ever half there."""
        with (
            self._folder(folder_name) as folder,
            tempfile.TemporaryDirectory(dir=folder, prefix=".partial-") as aside,
        ):
            partial, content = Path(aside, "content"), hashlib.sha256()
            with partial.open("wb") as out:
                for chunk in chunks:
                    content.update(chunk)
                    out.write(chunk)
                out.flush()
                os.fsync(out.fileno())
            digest = content.hexdigest()[:_ID_LENGTH]
            partial.replace(folder / f"{digest}{suffix}")
        return digest


def _opened(path: Path) -> IO[bytes]:
    try:
        check_bytes(path.stat().st_size, "holds")
        return path.open("rb")
    except OSError as error:
        raise UNREADABLE.error(path=path, reason=str(error.strerror).lower()) from error


def _chunks(stream: IO[bytes]) -> Iterator[bytes]:
    """A pipe has no size, so bytes are counted as they come."""
    size = 0
    while chunk := stream.read(_CHUNK_BYTES):
        check_bytes(size := size + len(chunk), "holds")
        yield chunk


@dataclass(frozen=True, slots=True)
class _File:
    path: Path
    key: str

    @property
    def kept(self) -> Path:
        """Where it lies once a recipe has worked, though it may be waiting now."""
        return self.path.absolute().parents[1] / "files" / self.key


def _table(job: Job, source: _File | str, name: str, recipe: Recipe) -> Table:
    kind = dataset.reading_kind(recipe)
    if kind is not None:
        # Naming the kind or a column must not cost a second parse where it changes nothing.
        with contextlib.suppress(InputError):
            guessed = _read(job, source, name, None, recipe.reading)
            if dataset.reads_alike(guessed, recipe):
                return guessed
    return _read(job, source, name, kind, recipe.reading)


@stage
def _read(job: Job, source: _File | str, name: str, kind: str | None, how: Reading) -> Table:
    job.report(f"Reading {name}")
    if isinstance(source, str):
        return DEMOS[source].read(how)
    return dataset.read(source.path, kind, name, how)


@stage
def _prepared(job: Job, source: _File | str, name: str, recipe: Recipe) -> Dataset:
    table = _table(job, source, name, recipe)
    job.report(f"Preparing {name}")
    origin = Origin(demo=source) if isinstance(source, str) else Origin(source.kept)
    return replace(dataset.prepare(table, recipe), origin=origin)
