"""Orange's files: tables whose header declares types and roles, and baskets with values."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from clusterdeck.engine.reading import limits
from clusterdeck.engine.reading.fields import Type
from clusterdeck.engine.reading.frames import read_frame
from clusterdeck.engine.reading.header import Header
from clusterdeck.engine.reading.levels import TEXT, Levels
from clusterdeck.engine.reading.lines import item_lists, text_lines
from clusterdeck.engine.reading.sample import Row
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.reading.wording import skipped

_TYPES: dict[str, Type] = {
    **dict.fromkeys(("c", "continuous", "n", "numeric"), "numeric"),
    **dict.fromkeys(("d", "discrete", "categorical"), "category"),
    **dict.fromkeys(("s", "string", "text", "basket"), "text"),
    **dict.fromkeys(("t", "time"), "date"),
}
_ROLES = {
    **dict.fromkeys(("c", "class"), "label"),
    **dict.fromkeys(("m", "meta", "i", "ignore", "w", "weight"), "ignored"),
}
_WORDS = re.compile(r"(?:\\.|\S)+").findall
# As in "cD#species": the role in lower case and the type in upper case, or one of them.
_PREFIXED = re.compile(r"(?=\w)([cmiw]?)([CDST]?)([cmiw]?)#(?=\S)(.+)").fullmatch
_ATOM = re.compile(
    r'\s*+("[^"]*+"|[^,|="]*+)\s*+(?:=\s*+([-+]?[\d.]++(?:[eE][-+]?\d++)?)\s*+)?([,|]|$)'
)
_FULL = 0.9
_HEADER_ROWS = 12

# An item, its value if it has one, and whether it stands after a bar, as a class does.
_Atom = tuple[str, float | None, bool]


def declared_header(rows: list[Row]) -> Header | None:
    """From the three lines of names, types and flags; or from names with prefixes."""
    filled = [at for at, row in enumerate(rows[:_HEADER_ROWS]) if any(row)]
    for top, second, third in zip(filled, filled[1:], filled[2:], strict=False):
        width, flagged = len(rows[top]), all(map(_are_flags, rows[third]))
        # A line without any flag is empty.
        if not (flagged or third > second + 1):
            continue
        body = third + 1 if flagged else second + 2
        types, flags = rows[second][:width], (rows[body - 1] + [""] * width)[:width]
        # Two lines of data could be such letters too, but hardly with these gaps.
        gapped = "" in flags or max(map(len, types + flags)) > 1
        if gapped and width == len(rows[second]) and _are_types(types, rows[body:]):
            return _header(
                Header(rows[top], body, list(filter(any, rows[:top])), top), types, flags
            )
    return _prefixed_header(rows)


def _prefixed_header(rows: list[Row]) -> Header | None:
    prefixed = [_PREFIXED(cell) for cell in rows[0]]
    # By itself, C# is sooner the language. And D#4 is a note, as others below it will show.
    signs = (f and f[4][0].isalpha() and not f[0].startswith("C#") for f in prefixed)
    is_declared = any(signs) or (any(prefixed) and all(prefixed))
    if not is_declared or any(_PREFIXED(cell) for row in rows[1:_HEADER_ROWS] for cell in row):
        return None
    parts = [
        (f[1] or f[3], f[2].lower(), f[4]) if f else ("", "", cell)
        for f, cell in zip(prefixed, rows[0], strict=True)
    ]
    flags, types, names = map(list, zip(*parts, strict=True))
    return _header(Header(names, 1, [], 0), types, flags)


def _are_types(row: Row, body: list[Row]) -> bool:
    """Each cell is empty, the name of a type, or a list of the levels that stand below it."""
    declared = 0
    for at, cell in enumerate(row):
        below = {line[at] for line in body if at < len(line)}
        levels = {word.replace("\\", "") for word in _WORDS(cell)}
        if len(levels) == 1 and cell not in _TYPES:
            return False
        if cell not in below:
            declared += cell in _TYPES or bool(levels & below)
    return declared > len(row) / 2 > 0.5


def _are_flags(cell: str) -> bool:
    return all(word in _ROLES or "=" in word for word in _WORDS(cell))


def _header(plain: Header, types: Row, flags: Row) -> Header:
    declared = {at: _TYPES.get(cell, "category") for at, cell in enumerate(types) if cell}
    roles = {
        at: "id" if word in ("m", "meta") and declared.get(at) == "text" else _ROLES[word]
        for at, cell in enumerate(flags)
        for word in _WORDS(cell)
        if word in _ROLES
    }
    return replace(plain, types=declared, roles=roles)


def has_valued_items(head: bytes) -> bool:
    """Whether the lines are like `tea=2, jam`, and not like `size=2, colour=red` or a table."""
    if b"=" not in head:
        return False
    lines = [_atoms(line) for line in head.decode().split("\n") if line.strip()]
    if not all(lines):
        return False
    atoms = [atom for line in lines for atom in line if not atom[2]]
    bare = {item for item, value, _ in atoms if value is None}
    valued = {item for item, value, _ in atoms if value is not None}
    return bool(valued) and (not bare or bool(bare & valued))


def _atoms(line: str) -> list[_Atom]:
    """Empty if the line is not of this format."""
    atoms, end, after_bar = [], 0, False
    while end < len(line):
        if not (found := _ATOM.match(line, end)):
            return []
        try:
            value = float(found[2]) if found[2] else None
        except ValueError:
            return []
        if item := found[1].strip().strip('"'):
            atoms.append((item, value, after_bar))
        end, after_bar = found.end(), after_bar or found[3] == "|"
    return atoms


def read_valued_items(key: str, name: str, data: bytes, kind: str | None) -> Table | None:
    """A table if nearly every line has a value for every item, else baskets.

    None if a line is of another form.
    """
    lines = text_lines(data)
    written = [line for line in lines.to_pylist() if line]
    baskets = list(map(_atoms, written))
    if not all(baskets):
        return None
    notices = skipped(len(lines) - len(written), "empty line")
    atoms = [atom for basket in baskets for atom in basket]
    items = dict.fromkeys(item for item, value, bar in atoms if value is not None or not bar)
    full = sum(value is not None for _, value, _ in atoms) >= _FULL * len(items) * len(baskets)
    if kind in ("baskets", "sequences") and full and b"|" not in data:
        # Without its value, an item such as gears=4 would be in every basket.
        kept = [line.split(",") for line in written]
    elif kind == "table" or full:
        table = read_frame(frame := _frame(baskets, list(items)), name, key)
        marked = ((table.fields[-1].name, "label"),) * (frame.shape[1] > len(items))
        return replace(table, notices=tuple(notices), marked=marked)
    else:
        kept = [[item for item, value, _ in basket if value != 0] for basket in baskets]
        notices.append("The numbers after = are read as quantities, which baskets do not keep.")
    cells = pa.array(kept, pa.large_list(TEXT))
    starts, words = np.asarray(cells.offsets), Levels.of(cells.flatten())
    ordered = kind == "sequences"
    return item_lists(key, name, pa.array(written, TEXT), starts, words, ordered, notices)


def _frame(baskets: list[list[_Atom]], items: list[str]) -> pd.DataFrame:
    """An item without a value counts as 1, and one that is left out as 0."""
    limits.check_shape(len(baskets), len(items))
    place = {item: at for at, item in enumerate(items)}
    values = np.zeros((len(baskets), len(items)))
    classes = []
    for row, basket in zip(values, baskets, strict=True):
        for item, value, _ in basket:
            if item in place:
                row[place[item]] = float(row[place[item]]) + (1 if value is None else value)
        classes.append(", ".join(item for item, _, _ in basket if item not in place) or None)
    frame = pd.DataFrame(values, columns=items)
    if any(classes):
        frame.insert(
            len(items), "class", pd.Series(classes, dtype="category"), allow_duplicates=True
        )
    return frame
