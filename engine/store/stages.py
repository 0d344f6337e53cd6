"""Reading and preparing a stored file or a demo, each once."""

import contextlib
from dataclasses import dataclass, replace
from pathlib import Path

from clusterdeck.engine import dataset
from clusterdeck.engine.dataset import Dataset, Table
from clusterdeck.engine.demos import DEMOS
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading.origin import Origin
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.reading import Reading
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.store import ids
from clusterdeck.engine.store.shelves import content_of


@dataclass(frozen=True, slots=True)
class File:
    path: Path

    @property
    def key(self) -> str:
        return self.path.name

    @property
    def kept(self) -> Path:
        """Where it lies once a recipe has worked, though it may be waiting now."""
        return self.path.absolute().parents[1] / "files" / self.key

    def content(self) -> bytes:
        # Another request may move it at any moment.
        with contextlib.suppress(InputError):
            return content_of(self.path, "files")
        return content_of(self.kept if self.kept.exists() else self.path, "files")


def table(job: Job, source: File | str, name: str, recipe: Recipe) -> Table:
    kind = dataset.reading_kind(recipe)
    if kind is not None:
        # Naming the kind or a column must not cost a second parse where it changes nothing.
        with contextlib.suppress(InputError):
            guessed = _read(job, source, name, None, recipe.reading)
            if dataset.reads_alike(guessed, recipe):
                return guessed
    return _read(job, source, name, kind, recipe.reading)


@stage
def prepared(job: Job, source: File | str, name: str, recipe: Recipe) -> Dataset:
    cells = table(job, source, name, recipe)
    job.report(f"Preparing {name}")
    origin = Origin(demo=source) if isinstance(source, str) else Origin(source.kept)
    return dataset.prepare(cells, recipe, origin)


@stage
def _read(job: Job, source: File | str, name: str, kind: str | None, how: Reading) -> Table:
    job.report(f"Reading {name}")
    if isinstance(source, str):
        return DEMOS[source].read(how)
    found = dataset.read(source.content(), kind, name, how)
    if not ids.space_in(source.key):
        return found
    # Under keys of its own, or a quick answer would tell a visitor that another has the same file.
    lists = found.lists
    lists = None if lists is None else replace(lists, key=content_key(lists, source))
    return replace(found, key=content_key(found, source), lists=lists)
