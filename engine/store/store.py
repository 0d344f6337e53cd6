"""What the pages store and open: files, data sets, long values of a URL, and analyses."""

import contextlib
import io
import json
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import IO, Any

from clusterdeck.engine.dataset import Dataset, Table
from clusterdeck.engine.demos import DEMOS
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading.glimpse import first_lines
from clusterdeck.engine.reading.limits import check_bytes
from clusterdeck.engine.reading.origin import home
from clusterdeck.engine.reading.unpack import UNREADABLE
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.setting import declared
from clusterdeck.engine.recipe.shaping import Shaping
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.store import folders, ids, stages
from clusterdeck.engine.store.entries import Entry
from clusterdeck.engine.store.shelves import Shelves, damaged, missing

_CHUNK_BYTES = 2**20
_LONGEST_LISTED = 200


@dataclass(frozen=True)
class Store(Shelves):
    @classmethod
    def default(cls) -> "Store":
        return cls(home())

    def receive(self, stream: IO[bytes], size: int = 0) -> str:
        """Put a file on disk without reading it as data, and give its name for `Entry.file`.

        With its `size`, one that does not fit is refused before it is read.
        """
        check_bytes(size, "holds")
        folders.sweep_all(self.home)
        return self.put_chunks("waiting", _chunks(stream), size)

    def receive_bytes(self, content: bytes) -> str:
        return self.known("files", content) or self.receive(io.BytesIO(content), len(content))

    def received(self, file: str) -> stages.File:
        # It may move from the second place to the first between the looks.
        path = self.find("files", file) or self.find("waiting", file) or self.find("files", file)
        if path is None:
            raise missing("files")
        return stages.File(path)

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
        """Forget an own received file. One that a stored data set uses is not touched."""
        self.remove("waiting", file)

    def save(self, job: Job, entry: Entry) -> str:
        """Store a recipe, once it has been seen to work, and give its id."""
        resolved = self.prepare(job, entry).recipe
        inferred = (name for name in declared(Shaping) if getattr(entry.recipe, name) is None)
        guessed = ((name, getattr(resolved, name)) for name in inferred)
        file = entry.file
        if file and not self.owns(file) and self.find("waiting", file):
            # Keeping it is for its owner to decide.
            file = self.receive_bytes(self.received(file).content())
        known = tuple(pair for pair in guessed if pair[1] is not None)
        record = replace(entry, file=file and ids.unsealed(file), guessed=known).record()
        if data_id := self.known("datasets", record):
            return data_id
        self.check_room(len(record))
        # The file first, so that no stored recipe ever depends on one that expires.
        self._keep(file or "")
        return self.put("datasets", record)

    def entry(self, data_id: str) -> Entry:
        if data_id in DEMOS:
            return Entry(DEMOS[data_id].title, DEMOS[data_id].recipe, demo=data_id)
        entry = Entry.read(self.get("datasets", data_id))
        return replace(entry, file=entry.file and self.sealed(entry.file))

    def open(self, job: Job, data_id: str) -> Dataset:
        return self.prepare(job, self.entry(data_id))

    def table(self, job: Job, entry: Entry) -> Table:
        """The entry's cells, which may be readable even if its recipe does not work."""
        return stages.table(job, self._source(entry), entry.name, entry.recipe)

    def prepare(self, job: Job, entry: Entry) -> Dataset:
        source, recipe = self._source(entry), entry.recipe
        if entry.guessed:
            with contextlib.suppress(InputError):
                data = stages.prepared(job, source, entry.name, recipe)
                if all(getattr(data.recipe, name) == value for name, value in entry.guessed):
                    return data
            # This release infers something else, and a link must go on meaning the same.
            recipe = Recipe.of(**asdict(recipe) | dict(entry.guessed))
        return stages.prepared(job, source, entry.name, recipe)

    def first_lines(self, entry: Entry, encoding: str | None) -> list[str]:
        source = self._source(entry)
        return [] if isinstance(source, str) else first_lines(source.path, encoding)

    def own_files(self, mark: str) -> list[str]:
        return [name for name in folders.lying(self.folder, "files") if ids.mark(name) == mark]

    def save_text(self, text: str) -> str:
        """Store something that is too long for a URL, and give the id by which one names it."""
        return self.put("selections", text.encode())

    def text(self, text_id: str) -> str:
        try:
            return self.get("selections", text_id).decode()
        except UnicodeDecodeError as error:
            raise damaged("selections") from error

    def save_analysis(self, content: bytes, name: str, summary: str) -> str:
        analysis_id = self.put("analyses", content)
        about = {"name": name[:_LONGEST_LISTED], "summary": summary[:_LONGEST_LISTED]}
        self._note(analysis_id, about | {"saved": time.time()})
        return analysis_id

    def link_analysis(self, analysis_id: str, data_id: str) -> None:
        """Note, for its owner alone, which stored data set it was made from."""
        if self.owns(analysis_id) and self.listing(analysis_id).get("data") != data_id:
            self._note(analysis_id, {"data": data_id})

    def listing(self, analysis_id: str) -> dict[str, Any]:
        """Of an own analysis. One whose listing is lost or damaged is listed all the same."""
        if not (self.owns(analysis_id) and (path := self.find("analyses", analysis_id))):
            return {}
        found = {"name": "Saved analysis", "summary": "", "saved": 0.0}
        with contextlib.suppress(OSError, ValueError, AttributeError):
            found["saved"] = path.stat().st_mtime
            noted = json.loads(path.with_suffix(".json").read_bytes()).items()
            kinds = {"name": str, "summary": str, "saved": float, "data": str}
            found |= {name: value for name, value in noted if type(value) is kinds.get(name)}
        return found | {"id": self.sealed(path.name)}

    def listings(self) -> list[dict[str, Any]]:
        """Of every own analysis, the latest first."""
        found = map(self.listing, folders.lying(self.folder, "analyses"))
        return sorted(filter(None, found), key=lambda each: -each["saved"])

    def _note(self, analysis_id: str, changes: dict[str, Any]) -> None:
        name = ids.unsealed(analysis_id)
        with self.aside() as partial:
            partial.write_text(json.dumps(self.listing(name) | changes | {"id": name}))
            partial.replace(self.shelf("analyses") / f"{name}.json")

    def _keep(self, file: str) -> None:
        if self.owns(file) and (waiting := self.find("waiting", file)):
            # Another request may be moving it at this moment.
            with self.failing_clearly(), contextlib.suppress(FileNotFoundError):
                waiting.replace(self.shelf("files") / waiting.name)

    def _source(self, entry: Entry) -> stages.File | str:
        return entry.demo or self.received(entry.file or "")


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
