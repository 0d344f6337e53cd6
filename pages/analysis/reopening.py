"""From a saved analysis back to its data in the store, and to the views of that data."""

import contextlib
import io
import json
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, NoReturn

from clusterdeck.engine.demos import DEMOS
from clusterdeck.engine.origin import Origin
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.store import Entry
from clusterdeck.pages.carried import SHARING_PAGES, sharing
from clusterdeck.pages.view import View

if TYPE_CHECKING:
    from clusterdeck.engine.analysis import Analysis

NOT_HERE = Problem("The data of this analysis, {name}, is not stored here. Choose its file first.")

Views = dict[str, dict[str, str]]

_PAGES = {"clusters": "segments", "maps": "map", "networks": "network"}


def refuse(analysis: "Analysis") -> NoReturn:
    raise NOT_HERE.error(name=analysis.record.source.name)


def with_data(view: View, analysis: "Analysis") -> tuple[View, str | None, str]:
    """The id of its data if that is here, and why a file just given as `source` is not it.

    The path that an analysis names is never opened, since anybody may have written that file.
    """
    store, analysis_id, problem = view.store, view.query["analysis"], ""
    for known in store.listing(analysis_id).get("data"), analysis.record.source.data_id:
        with contextlib.suppress(InputError):
            store.open(view.job, known or "")
            return view.changed(source=None), known, ""
    source, given = analysis.record.source, view.query.get("source")
    file = given or PurePath(source.path or "").name
    if not given and analysis.included is not None:
        file = store.receive(io.BytesIO(analysis.included))
    demo = source.demo if source.demo in DEMOS and not given else None
    try:
        found = Origin(demo=demo) if demo else store.received_path(file)
        recipe = analysis.data(found).recipe
        data_id = store.save(view.job, Entry(source.name, recipe, None if demo else file, demo))
        store.link_analysis(analysis_id, data_id)
    except InputError:
        data_id = None
        if given:
            store.discard(given)
            problem = f"That file does not hold the rows that {source.name} held."
    return view.changed(source=None), data_id, problem


def views(view: View, analysis: "Analysis", data_id: str) -> Views:
    """Each page's query. Defaults are spelled out, so a later release shows the same groups."""
    record = analysis.record
    for text in record.texts:
        view.store.save_text(text)
    found: Views = {}
    for finding in record.findings:
        query = {"method": finding.setting.method, **_spelled(view, finding.setting.params)}
        if finding.on:
            query |= {"map": finding.on.method, "on": "map"}
            query |= _spelled(view, finding.on.params, "map_")
        page = _PAGES.get(str(finding.family), "journeys" if finding.of_cases else "rules")
        found.setdefault(page, query)
    if "segments" in found and any(record.naming.get(key) for key in ("names", "merge", "notes")):
        found["segments"]["naming"] = view.short(json.dumps(record.naming))
    spelled = found.get("segments", {})
    found |= record.views
    if spelled:
        found["segments"] = spelled | found["segments"]
        shared = {name: v for name, v in found["segments"].items() if name in sharing()["options"]}
        found = dict.fromkeys(SHARING_PAGES, shared) | found
    return {page: query | {"data": data_id} for page, query in found.items()}


def _spelled(view: View, params: dict[str, Any], prefix: str = "") -> dict[str, str]:
    return {prefix + name: view.short(str(v)) for name, v in params.items() if v is not None}
