"""How a file was read, as `inspect` prints it. No text of the file reaches a terminal raw."""

import csv
import io
import json
import math
import shlex
import shutil
import sys
import textwrap
from argparse import Namespace
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from rich.cells import cell_len, set_cell_size

from clusterdeck.cli.flags import settings_of
from clusterdeck.engine.dataset import Dataset, Table
from clusterdeck.engine.features.advice import advice
from clusterdeck.engine.features.overview import row_account, spread_text
from clusterdeck.engine.features.summaries import column_summaries
from clusterdeck.engine.kinds.choices import choices, views
from clusterdeck.engine.reading.table import Guess
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.setting import declared

_MOST_COLUMNS = 100
_WIDEST_CELL = 28
_BARS = 10
_LEAST_TEXT_WIDTH = 30
_BLOCKS, _ASCII_BLOCKS = " ▁▂▃▄▅▆▇█", " .:-=+*#@"


def print_description(data: Dataset, arguments: Namespace, table: Table) -> None:
    if arguments.json:
        print(json.dumps(data.describe(), indent=2))
        return
    print(f"{printable(data.name)}: {row_account(data, table)}")
    print(f"kind: {data.kind}\nrows: {len(data):,}")
    guesses = (*data.guesses, *choices(table, data.recipe))
    _print_section("Read with", _guesses(guesses, settings_of(arguments)))
    _print_section("Columns", _columns(data))
    _print_section("Notices", _bullets((notice, "") for notice in data.notices))
    _print_section("Other views", _bullets(_views(table, data.recipe)))
    fixes = ((f"{each.text} {each.action}:", _flags(each.changes)) for each in advice(data))
    _print_section("Advice", _bullets(fixes))


def print_notices(notices: Iterable[str]) -> None:
    for notice in notices:
        print(f"note: {printable(notice)}")


def printable(text: str) -> str:
    """With escape codes, line ends and marks of direction spelled out."""
    return "".join(sign if sign.isprintable() else ascii(sign)[1:-1] for sign in text)


def _print_section(title: str, lines: Iterable[str]) -> None:
    if every := list(lines):
        print(f"\n{title}", *(f"  {line}".rstrip() for line in every), sep="\n")


def _guesses(guesses: Sequence[Guess], given: Mapping[str, object]) -> Iterator[str]:
    def row(guess: Guess) -> tuple[str, str, str]:
        how = "given" if guess.setting in given else ""
        if guess.doubt:
            how = f"CHECK: {guess.doubt}"
        elif guess.setting in ("sheet", "missing") and set(guess.options) - {guess.value}:
            how = "could be " + ", ".join(each for each in guess.options if each != guess.value)
        return _flag(guess.setting), guess.value or "-", how

    rows = [row(guess) for guess in guesses]
    return _aligned([each for each in rows if each[1:] != ("-", "")])


def _columns(data: Dataset) -> Iterator[str]:
    shown = data.columns[:_MOST_COLUMNS]
    summaries = column_summaries(data, [each.name for each in shown])
    rows = [("name", "type", "role", "missing", "", "values", "note")]
    for each in shown:
        summary = summaries.get(each.name)
        spread = (_bars(summary["counts"]), spread_text(summary)) if summary else ("", "")
        missing = f"{each.missing:,}" * bool(each.missing)
        rows.append((each.name, each.type, each.role, f"{missing:>7}", *spread, each.note))
    yield from _aligned(rows)
    if rest := len(data.columns) - len(shown):
        yield f"and {counted(rest, 'more column')}, which --json lists"


def _bars(counts: Sequence[int]) -> str:
    step = math.ceil(len(counts) / _BARS) or 1
    sums = [sum(counts[at : at + step]) for at in range(0, len(counts), step)]
    blocks = _BLOCKS if "utf" in str(sys.stdout.encoding).lower() else _ASCII_BLOCKS
    return "".join(blocks[math.ceil(8 * count / (max(sums) or 1))] for count in sums)


def _views(table: Table, recipe: Recipe) -> Iterator[tuple[str, str]]:
    for offer in views(table, recipe):
        if not offer.current:
            changes = {name: value for name, value in offer.changes.items() if value}
            said = Recipe.of(**{name: changes.get(name) for name in ("kind", "view")})
            inferred = {guess.setting: guess.value for guess in choices(table, said)}
            needed = {name: v for name, v in changes.items() if inferred.get(name) != str(v)}
            told = {name: v for name, v in needed.items() if name in inferred}
            yield f"{offer.title}: {offer.about}", _flags(said.settings | told)


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """All cells but the last in columns. The last wraps, where there is room for that."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [min(max(map(cell_len, each)), _WIDEST_CELL) for each in zip(*cells, strict=True)]
    for *first, last in cells:
        head = "".join(f"{_fitted(*pair)}  " for pair in zip(first, widths, strict=False))
        lines = _wrapped(last, cell_len(head)) or [""]
        yield head + lines[0]
        yield from (" " * cell_len(head) + line for line in lines[1:])


def _fitted(cell: str, width: int) -> str:
    too_wide = cell_len(cell) > width
    return set_cell_size(cell, width - 3) + "..." if too_wide else set_cell_size(cell, width)


def _wrapped(text: str, indent: int) -> list[str]:
    room = shutil.get_terminal_size((100, 0)).columns - indent - 2
    if room < _LEAST_TEXT_WIDTH:
        return [text]
    return textwrap.wrap(text, room, break_on_hyphens=False, break_long_words=False)


def _bullets(entries: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Each text, and under it on one line the flags that belong to it."""
    for text, flags in entries:
        for at, line in enumerate(_wrapped(printable(text), 2)):
            yield f"{' ' if at else '-'} {line}"
        if flags:
            yield f"    {printable(flags)}"


def _flag(setting: str) -> str:
    return f"--{setting.replace('_', '-')}"


def _flags(changes: Mapping[str, Any]) -> str:
    """As they are typed in a shell."""
    words = []
    for name, value in changes.items():
        if declared(Recipe)[name].shape != "one":
            entries = [f"{k}={v}" for k, v in value.items()] if hasattr(value, "items") else value
            line = io.StringIO()
            csv.writer(line).writerow(entries)
            value = line.getvalue().removesuffix("\r\n")
        # After a space, -200 would be taken for a flag.
        between = "=" if str(value).startswith("-") else " "
        words.append(f"{_flag(name)}{between}{shlex.quote(str(value))}")
    return " ".join(words)
