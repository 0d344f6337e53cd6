"""The table of patterns."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from clusterdeck.components import cards
from clusterdeck.pages import pattern_table
from clusterdeck.pages.journeys.scene import Scene


def card() -> Any:
    return cards.row_grid()


def show(scene: Scene) -> None:
    pattern_table.show_table(scene.view, scene.found)


def rows(scene: Scene, start: int, stop: int) -> pd.DataFrame:
    return pattern_table.table_rows(scene.view, scene.found, start, stop)


def csv(scene: Scene) -> Iterator[str]:
    return pattern_table.table_csv(scene.view, scene.found)
