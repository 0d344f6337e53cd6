"""Uploaded files and their recipes, on disk and never in the evicting cache.

`files/<hash>` is a file exactly as it arrived. `datasets/<id>.json` names a file or a demo and
the recipe that prepares it. Both are named by their content and never change.
"""

import hashlib
import io
import json
import os
import re
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import IO

import platformdirs

from clusterdeck.engine import dataset
from clusterdeck.engine.dataset import Dataset, Table
from clusterdeck.engine.demos import DEMOS
from clusterdeck.engine.jobs import Job, stage
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.unpack import file_bytes
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.reading import Reading

FORMAT = 1

NO_SUCH_DATA = Problem(
    "This link names data that is not stored here. Load the file again on the Data page."
)
NEWER_FORMAT = Problem("This data was stored by a newer clusterdeck. Upgrade to open it.")
CANNOT_STORE = Problem(
    "Could not store the data in {folder}: {reason}. Make room, or set CLUSTERDECK_HOME."
)

_ID_LENGTH = 20
_CHUNK_BYTES = 2**20


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    recipe: Recipe
    file: str | None = None
    demo: str | None = None


@dataclass(frozen=True)
class Store:
    home: Path

    @classmethod
    def default(cls) -> "Store":
        home = os.environ.get("CLUSTERDECK_HOME") or platformdirs.user_data_dir("clusterdeck")
        return cls(Path(home))

    def add(self, job: Job, stream: IO[bytes], name: str, recipe: Recipe) -> str:
        """Store a file and give its id. A file that cannot be read is not kept."""

        def prove_readable(path: Path, digest: str) -> None:
            _prepared(job, _File(path, digest), name, recipe)

        chunks = iter(lambda: stream.read(_CHUNK_BYTES), b"")
        digest = self._write("files", "", chunks, prove_readable)
        return self.save(job, Entry(name, recipe, file=digest))

    def add_file(self, job: Job, path: Path, recipe: Recipe) -> str:
        return self.add(job, io.BytesIO(file_bytes(path)), path.name, recipe)

    def save(self, job: Job, entry: Entry) -> str:
        """Store a recipe, once it has been seen to work, and give its id."""
        # A later release must not guess the kind or the column roles differently.
        pinned = replace(entry, recipe=self.prepare(job, entry).recipe)
        text = json.dumps({"format": FORMAT, **asdict(pinned)}, indent=1)
        return self._write("datasets", ".json", [text.encode()])

    def entry(self, data_id: str) -> Entry:
        if data_id in DEMOS:
            return Entry(DEMOS[data_id].title, DEMOS[data_id].recipe, demo=data_id)
        path = self.home / "datasets" / f"{data_id}.json"
        if not re.fullmatch(f"[0-9a-f]{{{_ID_LENGTH}}}", data_id) or not path.is_file():
            raise NO_SUCH_DATA.error()
        stored = json.loads(path.read_bytes())
        if stored.pop("format") > FORMAT:
            raise NEWER_FORMAT.error()
        return Entry(**stored | {"recipe": Recipe.of(**stored["recipe"])})

    def open(self, job: Job, data_id: str) -> Dataset:
        return self.prepare(job, self.entry(data_id))

    def prepare(self, job: Job, entry: Entry) -> Dataset:
        source = entry.demo or _File(self.home / "files" / str(entry.file), str(entry.file))
        return _prepared(job, source, entry.name, entry.recipe)

    def _write(
        self,
        folder_name: str,
        suffix: str,
        chunks: Iterable[bytes],
        approve: Callable[[Path, str], None] = lambda *_: None,
    ) -> str:
        """Write aside and then rename to the content's hash, so no file is ever half there."""
        folder = self.home / folder_name
        try:
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            with tempfile.TemporaryDirectory(dir=folder, prefix=".partial-") as aside:
                partial, content = Path(aside, "content"), hashlib.sha256()
                with partial.open("wb") as out:
                    for chunk in chunks:
                        content.update(chunk)
                        out.write(chunk)
                    out.flush()
                    os.fsync(out.fileno())
                digest = content.hexdigest()[:_ID_LENGTH]
                approve(partial, digest)
                partial.replace(folder / f"{digest}{suffix}")
        except OSError as error:
            raise CANNOT_STORE.error(folder=self.home, reason=error.strerror) from error
        return digest


@dataclass(frozen=True, slots=True)
class _File:
    path: Path
    key: str


@stage
def _table(job: Job, source: _File | str, name: str, kind: str | None, how: Reading) -> Table:
    job.report(f"Reading {name}")
    if isinstance(source, str):
        return DEMOS[source].read()
    if not source.path.is_file():
        raise NO_SUCH_DATA.error()
    return dataset.read(source.path, kind, name, how)


@stage
def _prepared(job: Job, source: _File | str, name: str, recipe: Recipe) -> Dataset:
    table = _table(job, source, name, dataset.reading_kind(recipe), recipe.reading)
    return dataset.prepare(table, recipe)
