"""Another file under the saved groups: how many rows each gets, and those that fit none."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from markupsafe import Markup

from clusterdeck.components import palette, readouts
from clusterdeck.components.forms import joined, tag
from clusterdeck.components.small_table import small_table, swatch
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.pages.analysis.panel import download_link
from clusterdeck.pages.analysis.reopening import summary
from clusterdeck.pages.view import View

if TYPE_CHECKING:
    from clusterdeck.engine.analysis import Analysis

NOT_LABELLED = Problem("{name} was not labelled. {reason}")

_GROUPS, _STRAYS, _COLUMNS = 200, 50, 30
_LONGEST_NAME = 200


@dataclass(frozen=True, slots=True, eq=False)
class Labelled:
    name: str
    headline: str
    notices: list[str]
    counts: pd.DataFrame
    rows: pd.DataFrame
    # The columns that say which row is which.
    ids: list[str]


def labelled(view: View, analysis: "Analysis") -> Labelled | None:
    if not (file := view.query.get("new_file")):
        return None
    name = PurePath(view.query.get("new_name", "")).name[:_LONGEST_NAME] or "The file"

    def compute() -> Labelled:
        view.job.report(f"Labelling {name}")
        found = analysis.assign(received.content(), job=view.job, name=name)
        ids = [column.name for column in found.data.columns if column.role == "id"]
        return Labelled(name, found.headline, found.notices, found.counts(), found.to_frame(), ids)

    try:
        received = view.store.received(file)
        return view.job.cached(f"labelled:{view.query['analysis']}:{file}:{name}", compute)
    except InputError as error:
        raise NOT_LABELLED.error(name=name, reason=error) from error


def show(view: View, analysis: "Analysis", found: Labelled | None) -> None:
    if found is None:
        view.write("headline", readouts.title("Saved analysis", summary(analysis)))
        view.write("labelling", "")
        view.write("labelled", joined([_invitation(analysis), _groups(analysis)]))
        return
    view.write("headline", readouts.title(found.name, found.headline))
    file = {name: view.query.get(name, "") for name in ("new_file", "new_name")}
    again = tag("button", "Label another file…", class_="quiet", data_action="labelFile")
    view.write("labelling", again + download_link(view, "Download labelled rows", **file))
    view.write("labelled", joined([_counts(analysis, found.counts), _strays(found)]))


def _invitation(analysis: "Analysis") -> Markup:
    if refusal := analysis.why_not_assign():
        return tag("p", str(refusal))
    about = "Its rows get the same preparation and these groups. Those that fit none are flagged."
    label = [tag("b", "Label another file: drop it here, or browse"), about]
    return tag("button", label, class_="label-drop", data_action="labelFile")


def _groups(analysis: "Analysis") -> Markup:
    groups, total = analysis.record.groups, analysis.record.source.count or 1
    largest = max((group.size for group in groups), default=0) / total
    name = _namer(analysis)
    lines = (
        (name(g.number, g.name), f"{g.size:,}", _share(g.size / total, largest), g.note)
        for g in groups[:_GROUPS]
    )
    heads = "Group", "Rows", "Share", "Note" * any(group.note for group in groups)
    return _table(heads, lines, len(groups)) if groups else Markup()


def _counts(analysis: "Analysis", counts: pd.DataFrame) -> Markup:
    name = _namer(analysis)
    largest = float(counts[["share", "share_before"]].to_numpy().max())
    lines = (
        (name(at, text), f"{rows:,}", _share(now, largest), _share(then, largest), f"{strays:,}")
        for at, text, rows, now, then, strays in counts.head(_GROUPS).itertuples(index=False)
    )
    heads = "Group", "Rows", "Share now", "Share when saved", "Fit none"
    return _table(heads, lines, len(counts))


def _namer(analysis: "Analysis") -> Callable[[int, str], Markup]:
    """A group with the colour and the number that it has on the Segments page."""
    spelled = analysis.record.views.get("segments", {}).get("colors", "")
    slots = palette.slots_from(spelled, _GROUPS)

    def name(number: int, text: str) -> Markup:
        if number < 0:
            return swatch(palette.GREY, text)
        slot = slots[number] if number < len(slots) else number % len(palette.GROUPS)
        return swatch(palette.GROUPS[slot], f"{number} · {text}")

    return name


def _table(heads: tuple[str, ...], lines: Iterable[Sequence[object]], count: int) -> Markup:
    shown = [head for head in heads if head]
    rest = f"The first {_GROUPS} of {count:,} groups." if count > _GROUPS else ""
    table = small_table(shown, (line[: len(shown)] for line in lines), caption=rest)
    return tag("div", table, class_="groups")


def _share(share: float, largest: float) -> Markup:
    bar = tag("b", style=f"width:{share / (largest or 1):.1%}")
    return tag("span", [tag("span", readouts.share_text(share)), tag("span", bar)], class_="share")


def _strays(found: Labelled) -> Markup:
    strays = found.rows[found.rows["fits_none"].fillna(False).to_numpy(bool)]
    if strays.empty:
        return tag("p", "Every row fits its group.")
    ids_first = np.argsort(~strays.columns[:-3].isin(found.ids), kind="stable")
    own = strays.iloc[:_STRAYS, ids_first[:_COLUMNS]]
    lines = (
        (name, *("" if pd.isna(cell) is True else _text(cell) for cell in cells))
        for name, cells in zip(strays["cluster_name"], own.itertuples(index=False), strict=False)
    )
    some = f"the first {_STRAYS} of {len(strays):,}; " * (len(strays) > _STRAYS)
    about = f"{some}each keeps its nearest group, and has fits_none set in the download"
    table = small_table(["Nearest group", *own.columns], lines)
    return joined([tag("h2", readouts.title("Rows that fit no group", about)), table])


def _text(cell: object) -> str:
    return f"{cell:.6g}" if isinstance(cell, float) else str(cell)
