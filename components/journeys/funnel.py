"""A pattern's funnel and a list of cases, as HTML."""

from collections.abc import Sequence

import pandas as pd
from markupsafe import Markup

from clusterdeck.components.journeys.style import Style
from clusterdeck.components.readouts import number_text, share_text
from clusterdeck.components.small_table import small_table
from clusterdeck.engine.patterns.journeys.funnel import Stage
from clusterdeck.engine.patterns.journeys.labels import Cohort

_JOURNEY_LETTERS = 300
_ROW = Markup(
    '<tr{side}>{head}<td class="bar"><b style="background:{color};width:{width:.1f}%"></b></td>'
    '<td>{count:,}</td><td title="{kept}">{share}</td><td title="{spread}">{wait}</td></tr>'
)


def funnel_table(
    groups: Sequence[tuple[Cohort, Sequence[Stage]]], style: Style, timed: bool
) -> Markup:
    """A bar for each step and group. Without times, a wait is a number of steps."""

    def wait(amount: float) -> str:
        if amount != amount:
            return ""
        return style.duration(amount) if timed else f"+{number_text(amount)}"

    rows = []
    for step, lead in enumerate(groups[0][1]):
        head = Markup('<th scope="row" rowspan="{0}" title="{1}">{1}</th>')
        for place, (group, stages) in enumerate(groups):
            count, (low, middle, high) = stages[step].count, stages[step].quartiles
            before, share = stages[step - 1].count if step else 0, count / max(len(group), 1)
            row = _ROW.format(
                side=Markup(' class="second"') * place,
                head="" if place else head.format(len(groups), lead.label.text),
                color=style.color(lead.label),
                width=100 * share,
                count=count,
                share=share_text(share),
                kept=f"{share_text(count / before)} of the step before" if before else "",
                wait=wait(middle),
                spread=wait(middle) and f"Half lie between {wait(low)} and {wait(high)}",
            )
            rows.append(row)
    heads = "Funnel", "Reached", "Cases", "Share", "Median wait" if timed else "Steps on"
    key = f"Solid: {groups[0][0].name}. Hatched: {groups[-1][0].name}." * (len(groups) > 1)
    return Markup(
        '<table class="small funnel"><caption class="help">{}</caption>'
        "<thead><tr>{}</tr></thead><tbody>{}</tbody></table>"
    ).format(
        key,
        Markup().join(Markup('<th scope="col">{}</th>').format(text) for text in heads),
        Markup().join(rows),
    )


def case_list(cases: pd.DataFrame, count: int, style: Style) -> Markup:
    """`cases` are the first rows of a case frame of `count`."""
    columns = {"Case": cases["case"], "Steps": cases["steps"]}
    for _, spans in cases.filter(like="duration").items():
        columns["Lasts"] = spans.map(style.duration, na_action="ignore").fillna("")
    journey = Markup('<span title="{0}">{0}</span>')
    rows = [
        (*cells, journey.format(text[:_JOURNEY_LETTERS] + "…" * (len(text) > _JOURNEY_LETTERS)))
        for *cells, text in zip(*columns.values(), cases["journey"], strict=True)
    ]
    caption = f"The first {len(cases):,} of {count:,}. The download has all." * (count > len(cases))
    table = small_table([*columns, "Journey"], rows, caption=caption)
    return Markup('<div class="cases">{}</div>').format(table) * bool(count)
