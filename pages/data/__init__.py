"""The Data page: was my file read right, and what goes in?

A new file and each change arrive in the URL, beside the id of the current data. What works is
stored, and its id takes their place. What does not leaves the data as it was.
"""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

import pandas as pd
from markupsafe import Markup

from clusterdeck.components import readouts
from clusterdeck.components.forms import tag
from clusterdeck.engine.dataset import Table
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.reading import archives, images, limits, npy, sources, unpack, workbook
from clusterdeck.engine.reading.table import Guess, PartError
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.setting import declared
from clusterdeck.engine.store import NO_SUCH_DATA, Entry
from clusterdeck.pages.data import findings, preview
from clusterdeck.pages.data.columns import hide_columns, show_columns
from clusterdeck.pages.data.findings import next_steps
from clusterdeck.pages.data.layout import layout
from clusterdeck.pages.data.settings import show_settings
from clusterdeck.pages.data.steps import Step, applied, steps_in, steps_text, without_lost_columns
from clusterdeck.pages.view import Page, View

__all__ = ["PAGE", "next_steps"]

NOT_LOADED = Problem("{name} was not loaded. {reason}")

# No setting mends these.
_FINAL = (
    NO_SUCH_DATA,
    archives.LOCKED,
    images.TOO_MANY_PIXELS,
    limits.TOO_MANY_BYTES,
    npy.PICKLED,
    sources.TOO_PACKED,
    unpack.DAMAGED,
    unpack.EMPTY_FILE,
    unpack.OTHER_FORMAT,
    workbook.BAD_WORKBOOK,
)
_LONGEST_NAME = 200


def draw(view: View) -> None:
    findings.show_sources(view, None)
    view.remember(**{name: None for name in declared(Recipe) if name in view.query})
    try:
        steps = steps_in(view)
    except InputError:
        _fall_back(view, [])
        raise
    _change(view, steps)


def rows(view: View, start: int, stop: int) -> pd.DataFrame:
    if "file" not in view.query:
        table = view.store.table(view.job, view.entry)
        return preview.sheet_of(view, view.data, table).texts(start, stop)
    table = view.store.table(view.job, _edited(view, steps_in(view)))
    return preview.Sheet.of(table.key, table.frame).texts(start, stop)


def _edited(view: View, steps: list[Step]) -> Entry:
    if "file" in view.query:
        name = PurePath(view.query.get("name", "")).name[:_LONGEST_NAME] or "data"
        entry = Entry(name, Recipe(), view.query["file"])
    else:
        entry = view.entry
    for step in steps:
        entry = applied(view, entry, step)
    return entry


def _change(view: View, steps: list[Step]) -> None:
    """Store and show the outcome of the steps. Else show what works of them, and raise."""
    is_new = "file" in view.query
    view.remember(edit=None)
    if not is_new and all(step == Step() for step in steps):
        view.remember(**{"data": view.data_id} if steps else {})
        return _show(view)
    entry = table = None
    try:
        entry = _edited(view, steps)
        table = view.store.table(view.job, entry)
        data_id = _stored(view, entry, steps)
    except InputError as error:
        guesses = error.guesses if isinstance(error, PartError) else ()
        other_parts = any(len(guess.options) > 1 for guess in guesses)
        if entry and is_new and error.problem in _FINAL and not other_parts:
            view.store.discard(view.query["file"])
            view.remember(file=None, name=None)
            _fall_back(replace(view, query=_without_file(view)), [])
        elif entry and all(step.settles for step in steps):
            view.remember(edit=steps_text(steps))
            _show_unsettled(view, entry, table, guesses)
        else:
            _fall_back(view, steps[:-1])
        if entry and is_new:
            raise NOT_LOADED.error(name=entry.name, reason=error) from error
        raise
    view.remember(data=data_id, file=None, name=None)
    return _show(replace(view, data_id=data_id))


def _stored(view: View, entry: Entry, steps: list[Step]) -> str:
    if any(step.settles for step in steps):
        entry = without_lost_columns(view, entry)
    data = view.store.prepare(view.job, entry)
    # Data that gives nothing yet is taken all the same where there is nothing to lose: it may
    # take several changes to make it useful.
    is_other = "file" in view.query or entry.recipe.sheet != view.entry.recipe.sheet
    if not is_other and _is_usable(view):
        findings.usable_notices(data)
    return view.store.save(view.job, entry)


def _is_usable(view: View) -> bool:
    with contextlib.suppress(InputError):
        findings.usable_notices(view.data)
        return True
    return False


def _without_file(view: View) -> dict[str, str]:
    return {name: text for name, text in view.query.items() if name != "file"}


def _fall_back(view: View, steps: list[Step]) -> None:
    _offer_way_out(view, "Dismiss")
    with contextlib.suppress(InputError):
        _change(view, steps)


def _offer_way_out(view: View, label: str) -> None:
    view.write("way-out", tag("button", label, class_="quiet", data_action="discard"))


def _show(view: View) -> None:
    data, table = view.data, view.store.table(view.job, view.entry)
    findings.show_sources(view, view.entry.demo)
    show_settings(view, view.entry.recipe, table, data)
    show_columns(view, data, table)
    try:
        findings.show_findings(view, data, table)
    except InputError:
        # The controls that settle the matter, and the rows to judge by, are needed most now.
        preview.show_preview(replace(view, query={}), data, table)
        raise
    preview.show_preview(view, data, table)
    scale = data.recipe.scale or "standard"
    view.painted(
        {"data": view.data_id, "kind": data.kind, "view": data.recipe.view, "scale": scale}
    )


def _show_unsettled(view: View, entry: Entry, table: Table | None, known: Sequence[Guess]) -> None:
    """The controls of a file or a change that needs more settings before it works."""
    if "file" in view.query:
        _offer_way_out(view, "Keep the current data")
        with contextlib.suppress(InputError):
            view.data  # noqa: B018 (Names the current data in the header.)
        view.write("headline", readouts.title(entry.name, "not loaded yet"))
        view.write("next", Markup())
        hide_columns(view)
        findings.show_views(view, table, entry.recipe)
        findings.show_notes(view, table.notices if table else ())
        preview.show_file(view, entry, table)
    else:
        _offer_way_out(view, "Drop the change")
        with contextlib.suppress(InputError):
            _show(view)
            table = table or view.store.table(view.job, view.entry)
    show_settings(view, entry.recipe, table, known=known)


PAGE = Page("data", "Data", "penguins", layout, draw, rows=rows)
