"""The preview: the user's rows, the file that they came from, or what the methods get."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from PIL import Image

from clusterdeck.components import forms, readouts
from clusterdeck.components.forms import tag
from clusterdeck.components.raster import png_url
from clusterdeck.engine.contract.inputs import Baskets, Features, Sequences
from clusterdeck.engine.dataset import Dataset, Table
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.store import Entry
from clusterdeck.pages.shared.row_map import cell_texts
from clusterdeck.pages.view import View

_COLUMNS = 200
_MEASURED_ROWS = 20
_LONGEST_CELL = 500
_PICTURE = (1200, 800)


@dataclass(frozen=True, slots=True)
class Sheet:
    key: str
    rows: int
    columns: int
    # The cells of the rows from a start up to a stop.
    part: Callable[[int, int], pd.DataFrame]

    @classmethod
    def of(cls, key: str, frame: pd.DataFrame) -> "Sheet":
        return cls(key, *frame.shape, lambda start, stop: frame.iloc[start:stop, :_COLUMNS])

    def texts(self, start: int, stop: int) -> pd.DataFrame:
        return cell_texts(self.part(start, stop)).map(lambda text: text[:_LONGEST_CELL])


def show_preview(view: View, data: Dataset, table: Table) -> None:
    chosen = _choice(view, view.entry, table, _titles(data, table))
    _show_sheet(view, sheet_of(view, data, table))
    if table.image and chosen == "image":
        view.write("picture", tag("img", src=_picture(view.job, table), alt=data.name))
        view.write("preview-title", readouts.title("Preview", "{1:,} × {0:,}".format(*table.image)))


def show_file(view: View, entry: Entry, table: Table | None) -> None:
    """What can be seen of a file that gives no data yet."""
    _choice(view, entry, table, {"file": "The file"} if table else {})
    _show_sheet(view, Sheet.of(table.key, table.frame) if table else Sheet.of("", pd.DataFrame()))


def _choice(view: View, entry: Entry, table: Table | None, titles: dict[str, str]) -> str:
    """Offers `titles` and the file's first lines, and shows those if they are chosen."""
    guess, lines = table and table.guess("encoding"), []
    if guess or not table:
        lines = view.store.first_lines(entry, guess.value if guess else entry.recipe.encoding)
    titles = titles | ({"lines": "First lines"} if lines else {})
    chosen = view.option("show", [*titles] or [""])
    listed = tag("ol", (tag("li", line) for line in lines), tabindex=0, aria_label="First lines")
    view.write("picture", listed if chosen == "lines" else "")
    buttons = (
        tag(
            "button",
            title,
            class_="quiet",
            id=f"show-{name}",
            data_sets="show",
            value=name,
            aria_pressed=str(name == chosen).lower(),
        )
        for name, title in titles.items()
    )
    view.write("preview-choice", forms.joined(buttons), kind="form")
    return chosen


def _show_sheet(view: View, sheet: Sheet) -> None:
    first, texts = sheet.part(0, 1), sheet.texts(0, _MEASURED_ROWS)
    columns = [
        {
            "title": name,
            "name": str(at),
            "number": first.dtypes.iloc[at].kind in "iuf",
            "sorts": False,
            "letters": max(map(len, texts.iloc[:, at]), default=0) + 1,
            "flex": int(sheet.columns == 1),
        }
        for at, name in enumerate(first.columns)
    ]
    view.screen.put("table", "rows", {"columns": columns, "count": sheet.rows, "of": sheet.key})
    part = f"the first {_COLUMNS} of " if sheet.columns > _COLUMNS else ""
    size = f"{counted(sheet.rows, 'row')}, {part}{counted(sheet.columns, 'column')}"
    view.write("preview-title", readouts.title("Preview", size if sheet.columns else ""))


def sheet_of(view: View, data: Dataset, table: Table) -> Sheet:
    chosen = view.option("show", list(_titles(data, table)))
    key = f"{data.key}:{chosen}"
    if chosen != "prepared":
        return Sheet.of(key, table.frame if chosen == "file" else data.frame)
    taken = data.take(data.offers[0])
    if isinstance(taken, Features):
        names = list(taken.names[:_COLUMNS])

        def features(start: int, stop: int) -> pd.DataFrame:
            cells = pd.DataFrame(taken.values[start:stop, :_COLUMNS], columns=names)
            return cells.map(lambda value: float(f"{value:.4g}"))

        return Sheet(key, len(taken), len(taken.names), features)

    def lists(start: int, stop: int) -> pd.DataFrame:
        spelled = [_spelled(taken, at) for at in range(start, min(stop, len(taken)))]
        return pd.DataFrame({data.offers[0].capitalize(): spelled})

    return Sheet(key, len(taken), 1, lists)


def _titles(data: Dataset, table: Table) -> dict[str, str]:
    """What can be shown, the default first."""
    titles = {"image": "Image"} if table.image else {}
    titles["rows"] = "Your rows"
    if data.shown.rows != table.rows or not data.frame.columns.equals(table.frame.columns):
        titles |= {"rows": "Rows in use", "file": "The file"}
    if data.offers:
        titles["prepared"] = f"Prepared {data.offers[0]}"
    return titles


def _spelled(lists: Baskets | Sequences, at: int) -> str:
    def items(start: int, stop: int, between: str) -> str:
        return between.join(lists.names[code] for code in lists.items[start:stop][:_LONGEST_CELL])

    if isinstance(lists, Baskets):
        return items(lists.starts[at], lists.starts[at + 1], ", ")
    steps = range(lists.case_starts[at], lists.case_starts[at + 1])[:_LONGEST_CELL]
    starts = lists.element_starts
    return " → ".join(items(starts[step], starts[step + 1], " + ") for step in steps)


@stage
def _picture(job: Job, table: Table) -> str:
    assert table.image
    pixels = table.frame.iloc[:, :3].to_numpy(np.uint8).reshape(*table.image, 3)
    image = Image.fromarray(pixels)
    image.thumbnail(_PICTURE)
    return png_url(image)
