"""Legends, scores and notices.

They change on every slider step, so they are HTML strings: a tree of Dash components takes
far longer to mount. `Markup.format` escapes whatever is put into them.
"""

from collections.abc import Iterable, Mapping, Sequence

from markupsafe import Markup

from clusterdeck.engine.results.scores import Scores

LEGEND_ROWS = 50


def share_text(share: float) -> str:
    return "<0.1%" if 0 < share < 0.001 else f"{share:.1%}"


def number_text(value: object) -> str:
    if value is None or value != value:
        return "not defined"
    if not isinstance(value, float):
        return f"{value:,}" if isinstance(value, int) else str(value)
    if 1_000 <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{value:.3g}"


def title(text: str, hint: str) -> Markup:
    return Markup("{} <small>{}</small>").format(text, hint)


def chooser(name: str, label: str, options: Mapping[str, str], chosen: str) -> Markup:
    """A list that sets the URL parameter `name`."""
    option = Markup('<option value="{}"{}>{}</option>')
    listed = (
        option.format(value, " selected" * (value == chosen), text)
        for value, text in options.items()
    )
    select = Markup('<select data-sets="{}" aria-label="{}">{}</select>')
    return select.format(name, label, Markup().join(listed))


def table_menu(names: Iterable[str]) -> Markup:
    """A list whose choice downloads that table of the result on screen."""
    option = Markup('<option value="{}">{}</option>')
    listed = (option.format(n, (n[:1].upper() + n[1:]).replace("_", " ")) for n in names)
    menu = Markup('<select class="quiet" aria-label="Download a table">{}{}</select>')
    return menu.format(Markup('<option value="" hidden>Tables</option>'), Markup().join(listed))


def button(text: str, name: str, value: str) -> Markup:
    """Sets the URL parameter `name`. An empty value takes it out."""
    markup = Markup('<button class="quiet" data-sets="{}" value="{}">{}</button>')
    return markup.format(name, value, text)


def legend(groups: Sequence[tuple[str, str, int]], total: int, more: int = 0) -> Markup:
    """A bar for each (name, colour, size), and a line for `more` groups that are not listed."""
    largest = max((size for _, _, size in groups), default=1) or 1
    row = Markup(
        '<tr><th scope="row" title="{0}"><i style="background:{1}"></i>{0}</th>'
        '<td class="bar"><b style="background:{1};width:{2:.1f}%"></b></td>'
        "<td>{3:,}</td><td>{4}</td></tr>"
    )
    rows = [
        row.format(name, color, 100 * size / largest, size, share_text(size / total))
        for name, color, size in groups
    ]
    if more:
        rows.append(Markup('<tr><td colspan="4">and {:,} smaller ones</td></tr>').format(more))
    return Markup('<table class="legend">{}</table>').format(Markup().join(rows))


def key(name: str, entries: Iterable[tuple[str, str]]) -> Markup:
    """A one-line legend of (name, colour)."""
    swatch = Markup('<span><i style="background:{1}"></i>{0}</span>')
    return Markup().join([name, *(swatch.format(*entry) for entry in entries)])


def score_table(scores: Scores) -> Markup:
    """Every score that has a label, with how to read it."""
    row = Markup('<tr data-score="{}"><th scope="row">{} <small>{}</small></th><td>{}</td></tr>')
    rows = [
        row.format(name, score.label, scores.note(name), number_text(scores[name]))
        for name, score in scores.declared.items()
        if score.label
    ]
    return Markup('<table class="scores">{}</table>').format(Markup().join(rows))


def advice(suggestions: Iterable[tuple[str, str, str]]) -> Markup:
    """For each (method, title, reason), a line with a button that chooses it."""
    lines = (
        Markup("<li>{} {}.</li>").format(button(title, "method", name), reason)
        for name, title, reason in suggestions
    )
    listed = Markup().join(lines)
    return listed and Markup("<h2>Also suited to this data</h2><ul>{}</ul>").format(listed)


def notice_list(notices: Iterable[str]) -> Markup:
    return Markup().join(Markup("<li>{}</li>").format(notice) for notice in notices)
