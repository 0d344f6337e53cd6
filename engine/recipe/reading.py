"""The settings that say how a file's bytes become cells."""

from dataclasses import dataclass

from clusterdeck.engine.recipe.setting import setting


@dataclass(frozen=True)
class Reading:
    date_order: str | None = setting(
        None,
        "Dates such as 01/02/2024",
        "Whether 01/02/2024 has the day (dmy) or the month (mdy) first.",
        choices={"dmy": "Day first", "mdy": "Month first"},
    )
