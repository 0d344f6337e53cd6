"""From a saved analysis to what is handed over, by computing it again."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.export.bundle import Bundle
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.store import ids
from clusterdeck.engine.store.held import HeldStore
from clusterdeck.pages import segments
from clusterdeck.pages.analysis import reopening
from clusterdeck.pages.handing import bundling
from clusterdeck.pages.view import View

if TYPE_CHECKING:
    from clusterdeck.engine.analysis import Analysis, Replay

NOT_REPRODUCED = Problem(
    "The analysis no longer comes out the same, so its names would be wrong. {lines} Use the "
    "release that saved it, or analyse the data anew."
)


@dataclass(frozen=True)
class _WithoutDisk(HeldStore):
    texts: dict[str, str] = field(default_factory=dict)

    def save_text(self, text: str) -> str:
        self.texts[name := ids.old(text.encode())] = text
        return name

    def text(self, text_id: str) -> str:
        return self.texts[text_id] if text_id in self.texts else super().text(text_id)


def replayed_bundle(
    job: Job, analysis: "Analysis", data: Dataset, found: "Replay | None" = None
) -> Bundle:
    """With the stars, filters, map and colours of the pages that it was saved from."""
    from clusterdeck.engine.analysis.replay import replay  # Deferred: it imports every method.

    found = replay(job, analysis.record, data) if found is None else found
    if not found.reproduced:
        raise NOT_REPRODUCED.error(lines=" ".join(found.lines))
    bundle = Bundle.of(data, found.segments, found.results)
    if not analysis.record.views:
        return bundle
    store = _WithoutDisk(Path(os.devnull), data, data.recipe)
    blank = View({}, store.data_id, store, job)
    queries = reopening.views(blank, analysis, store.data_id)
    views = {page: replace(blank, query=query) for page, query in queries.items()}
    if "segments" in views and "map" in queries["segments"]:
        mapped = segments.shown_map(views["segments"])
        bundle = replace(bundle, others=(*filter(None, [mapped]), *bundle.others))
    colors = queries.get("segments", {}).get("colors", "")
    return replace(bundle, patterns=tuple(bundling.listed_in(views)), colors=colors)
