"""From a saved analysis back to its data in the store, and to the views of that data."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, NoReturn

from clusterdeck.engine import registry
from clusterdeck.engine.demos import DEMOS
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.reading.origin import Origin
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.store import Entry, ids, links
from clusterdeck.pages.shared.carried import SHARING_PAGES, sharing
from clusterdeck.pages.view import View

if TYPE_CHECKING:
    from clusterdeck.engine.analysis import Analysis
    from clusterdeck.engine.analysis.record import Finding

NOT_HERE = Problem("The data of this analysis, {name}, is not stored here. Choose its file first.")

Views = dict[str, dict[str, str]]

_PAGES = {"clusters": "segments", "maps": "map", "networks": "network"}
# Far more than all pages have parameters for.
_MOST_TEXTS = 200


def refuse(analysis: "Analysis") -> NoReturn:
    raise NOT_HERE.error(name=analysis.record.source.name)


def with_data(view: View, analysis: "Analysis") -> tuple[View, str | None, str]:
    """The id of its data if this user has that, and why a file just given as `source` is not it.

    An analysis is no key to its data: only the user's own files are looked through. The path that
    it names is never opened, since anybody may have written that file.
    """
    store, source, given = view.store, analysis.record.source, view.query.get("source")
    view = view.changed(source=None)
    # An old analysis names its data set, and a notebook's the data that it holds.
    named = None if store.visitor else source.data_id
    for known in store.listing(view.query["analysis"]).get("data"), named:
        with contextlib.suppress(InputError):
            store.open(view.job, known or "")
            return view, store.sealed(str(known)), ""
    for file, demo in [(given, None)] if given else _candidates(view, analysis):
        try:
            found = Origin(demo=demo) if demo else store.received(file or "").content()
            recipe = analysis.data(found).recipe
        except InputError:
            continue
        data_id = store.save(view.job, Entry(source.name, recipe, file, demo))
        if given and not store.owns(view.query["analysis"]):
            view = kept(view, store.get("analyses", view.query["analysis"]), analysis)
        store.link_analysis(view.query["analysis"], data_id)
        return view, data_id, ""
    # The same upload has the same id, and may be the one that is being labelled.
    if given and given != view.query.get("new_file"):
        store.discard(given)
    return view, None, f"That file does not hold the rows that {source.name} held." * bool(given)


def kept(view: View, content: bytes, analysis: "Analysis") -> View:
    """The view of the user's own stored copy."""
    stored = view.store.save_analysis(content, analysis.record.source.name, summary(analysis))
    return view.changed(analysis=stored)


def summary(analysis: "Analysis") -> str:
    """Tells it from others of the same data."""
    record = analysis.record
    groups = sum(group.number >= 0 for group in record.groups)
    held = ", ".join(map(title, record.findings))
    return f"{counted(groups, 'group')}, {held}" if record.clustering else held


def title(finding: "Finding") -> str:
    """As in the list of methods. A later release may have saved one that is not there."""
    names = [setting.method for setting in (finding.setting, finding.on) if setting]
    return " on ".join(registry.find(n).title if n in registry.FAMILIES else n for n in names)


def _candidates(view: View, analysis: "Analysis") -> Iterator[tuple[str | None, str | None]]:
    """Each a file or a demo."""
    source = analysis.record.source
    if source.demo in DEMOS:
        yield None, source.demo
    for name in source.data_id, PurePath(source.path or "").name:
        yield from ((file, None) for file in view.store.own_files(ids.mark(name or "")))
    if analysis.included is not None:
        yield view.store.receive_bytes(analysis.included), None


def views(view: View, analysis: "Analysis", data_id: str) -> Views:
    """Each page's query. Defaults are spelled out, so a later release shows the same groups."""
    record = analysis.record
    texts = {ids.old(text.encode()): text for text in record.texts[:_MOST_TEXTS]}
    stored = {name: view.store.save_text(text) for name, text in texts.items()}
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
    for page, query in record.views.items():
        found[page] = links.with_texts_renamed(query, lambda name: stored.get(name, name))
    if spelled:
        found["segments"] = spelled | found["segments"]
        shared = {name: v for name, v in found["segments"].items() if name in sharing()["options"]}
        found = dict.fromkeys(SHARING_PAGES, shared) | found
    return {page: query | {"data": data_id} for page, query in found.items()}


def _spelled(view: View, params: dict[str, Any], prefix: str = "") -> dict[str, str]:
    return {prefix + name: view.short(str(v)) for name, v in params.items() if v is not None}
