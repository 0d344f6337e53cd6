"""One HTML file to send on. It holds no script and asks for nothing else."""

import datetime
from collections.abc import Iterator
from importlib import resources
from importlib.metadata import version
from typing import Any

import jinja2

from clusterdeck.components import readouts
from clusterdeck.engine import registry
from clusterdeck.engine.export.bundle import Bundle
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.setting import declared
from clusterdeck.engine.results import PatternResult, Result
from clusterdeck.pages.handing.discretion import FEWEST_ROWS, Discretion
from clusterdeck.pages.handing.report.groups import Groups
from clusterdeck.pages.handing.report.patterns import patterns_of

_NAMED_COLUMNS = 40
_KEPT_BACK = "(single rows, not shown)"
# These parameters name rows, or may hold their values.
_OF_ROWS = "must_link", "cannot_link", "start_rows", "centers"


def report(bundle: Bundle, rows: bool = False) -> str:
    """Only with `rows` does it say anything that rests on fewer than `FEWEST_ROWS` rows."""
    data, segments = bundle.data, bundle.segments
    discretion = Discretion(data, 1 if rows else FEWEST_ROWS)
    groups = Groups(bundle, segments, discretion) if segments else None
    patterns = [patterns_of(listed, discretion) for listed in bundle.patterns]
    clustered = [segments.result.on] if segments and segments.result.on else []
    results = list({result.key: result for result in (*clustered, *bundle.results)}.values())
    # Baskets and cases are other views of the file, with counts of their own.
    general = [each for each in results if not isinstance(each, PatternResult)] or results[:1]
    notices = [notice for result in general for notice in result.notices]
    notices += groups.verdict.notices if groups else ()
    source = (resources.files("clusterdeck.assets") / "report" / "report.html").read_text("utf-8")
    pages = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    pages.filters |= {"share": readouts.share_text, "number": readouts.number_text}
    return pages.from_string(source).render(
        data=data,
        size=counted(len(data), data.unit),
        counted=counted,
        made=f"{datetime.date.today():%d %B %Y}".lstrip("0"),
        version=version("clusterdeck"),
        least=discretion.least,
        groups=groups,
        patterns=patterns,
        preparation=list(_preparation(discretion)),
        methods=[_method(result, discretion, notices) for result in results],
        notices=list(dict.fromkeys(map(discretion.notice, notices))),
    )


def _preparation(discretion: Discretion) -> Iterator[tuple[str, str]]:
    data = discretion.data
    if features := [column.name for column in data.columns if column.role == "feature"]:
        more = len(features) - _NAMED_COLUMNS
        yield "Columns used", _text(features[:_NAMED_COLUMNS]) + f" and {more:,} more" * (more > 0)
    settings = ({"scale": "standard"} if data.preparer else {}) | data.recipe.settings
    for name, value in settings.items():
        if name == "where":
            value = [_KEPT_BACK if discretion.names_ids(each) else each for each in value]
        elif name == "only_rows" and not discretion.shows_rows:
            value = _KEPT_BACK
        if name != "columns" or not features:
            yield declared(Recipe)[name].label, _text(value)


def _method(result: Result[Any], discretion: Discretion, said: list[str]) -> dict[str, Any]:
    method, settings = registry.find(result.method), []
    for name, value in result.params.items():
        spec = method.params[name]
        if value is not None:
            text = spec.choices.get(str(value)) or _text(value)
            is_kept = name in _OF_ROWS and not discretion.shows_rows
            settings.append((spec.label, name, _KEPT_BACK if is_kept else text))
    scores = {} if isinstance(result, PatternResult) else result.scores.declared
    return {
        "title": method.title,
        "summary": method.summary,
        "settings": settings,
        "notices": [discretion.notice(each) for each in result.notices if each not in said],
        "scores": [
            (score.label, result.scores.note(name), readouts.number_text(result.scores[name]))
            for name, score in scores.items()
            if score.label
        ],
    }


def _text(value: object) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{name}: {_text(each)}" for name, each in value.items())
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
