"""A small table in a card, as HTML."""

from collections.abc import Container, Iterable, Sequence

from markupsafe import Markup


def swatch(color: str, text: object) -> Markup:
    return Markup('<i style="background:{}"></i>{}').format(color, text)


def small_table(
    heads: Sequence[object],
    rows: Iterable[Sequence[object]],
    strong: Container[tuple[int, int]] = (),
    caption: str = "",
    current: Container[int] = (),
) -> Markup:
    """Each row starts with its heading. `strong` has the (row, column) of cells that stand out.

    The `current` rows are those of the result on screen.
    """

    def line(row: int, cells: Sequence[object]) -> Markup:
        first = Markup('<th scope="row" title="{}">{}</th>')
        rest = (
            Markup("<td{}>{}</td>").format(Markup(' class="strong"') * ((row, at) in strong), cell)
            for at, cell in enumerate(cells[1:])
        )
        title = cells[0].striptags() if isinstance(cells[0], Markup) else cells[0]
        start = Markup('<tr aria-current="true">' if row in current else "<tr>")
        return start + first.format(title, cells[0]) + Markup().join(rest) + Markup("</tr>")

    head = Markup().join(Markup('<th scope="col">{}</th>').format(text) for text in heads)
    body = Markup().join(line(row, cells) for row, cells in enumerate(rows))
    table = Markup('<table class="small"><thead><tr>{}</tr></thead><tbody>{}</tbody></table>{}')
    return table.format(head, body, Markup('<p class="help">{}</p>').format(caption))
