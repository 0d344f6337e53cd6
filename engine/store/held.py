"""A store that also serves one data set from memory, whose rows never reach the disk."""

from dataclasses import dataclass, field, replace

from clusterdeck.engine import dataset
from clusterdeck.engine.dataset import Dataset, Table
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.store import Entry, Store


@dataclass(frozen=True)
class HeldStore(Store):
    data: Dataset = field(repr=False)
    # As the user gave it, so that what was inferred is inferred anew after a change.
    recipe: Recipe

    def entry(self, data_id: str) -> Entry:
        if data_id != self.data_id:
            return super().entry(data_id)
        demo = self.data.origin.demo
        return Entry(self.data.name, self.recipe, None if demo else self.data_id, demo)

    def table(self, job: Job, entry: Entry) -> Table:
        if entry.file != self.data_id:
            return super().table(job, entry)
        origin, kind = self.data.origin, dataset.reading_kind(entry.recipe)
        how = entry.recipe.reading
        return job.cached(
            content_key(self.data_id, kind, how),
            lambda: dataset.read(origin.path or origin.held, kind, entry.name, how),
        )

    def prepare(self, job: Job, entry: Entry) -> Dataset:
        if entry.file != self.data_id:
            return super().prepare(job, entry)
        if entry.recipe == self.recipe:
            return self.data

        def compute() -> Dataset:
            prepared = dataset.prepare(self.table(job, entry), entry.recipe)
            return replace(prepared, origin=self.data.origin)

        return job.cached(content_key(self.data_id, entry.recipe), compute)

    def first_lines(self, entry: Entry, encoding: str | None) -> list[str]:
        return [] if entry.file == self.data_id else super().first_lines(entry, encoding)

    @property
    def data_id(self) -> str:
        """By content, since a saved analysis may bring it to a store that holds other data."""
        return f"held-{self.data.key[:20]}"
