"""The full table as Markdown: for each door, a line per method and a column per input."""

import re
from collections.abc import Callable, Iterator
from itertools import product

from benchmarks.table.cases import METHODS
from benchmarks.table.figures import OURS, STOPPED, TOLD, Cell, Figure
from benchmarks.table.inputs import ROWS, SHAPES

_TOLERANCE = 0.015
Cells = dict[Cell, list[Figure]]
Named = dict[str, Figure]


def summary(cells: Cells) -> str:
    tables = (
        ("Python: seconds, peak MB, and the ratio to the peer", "python", _python),
        ("The command line: seconds, peak MB", "command", _command),
        (
            "The browser: seconds to the result, for a step, and to the slowest view",
            "browser",
            _page,
        ),
    )
    return "\n\n".join(
        f"### {title}\n\n" + "\n".join(_lines(cells, door, entry)) for title, door, entry in tables
    )


def _lines(cells: Cells, door: str, entry: Callable[[Named], str]) -> Iterator[str]:
    inputs = list(product(ROWS, SHAPES))
    yield _line(["Method", *(f"{rows:,} {shape}" for rows, shape in inputs)])
    yield "|---" * (1 + len(inputs)) + "|"
    for method in METHODS:
        found = [cells.get(Cell(method, door, *each), []) for each in inputs]
        named = [{figure.what: figure for figure in figures} for figures in found]
        peers = {peer.what for each in named if door == "python" and (peer := _peer(each))}
        if any(named):
            title = " ".join([method, *(f"({peer})" for peer in sorted(peers))])
            yield _line([title, *(entry(each) if each else "" for each in named)])


def _line(entries: list[str]) -> str:
    return f"| {' | '.join(entries)} |"


def _seconds(figure: Figure | None) -> str:
    if figure is None:
        return "–"
    if figure.seconds is None:
        return "failed"
    rounded = f"{figure.seconds:.0f}" if figure.seconds >= 10 else f"{figure.seconds:.2g}"
    return "> " * (figure.quality == STOPPED) + rounded


def _command(figures: Named) -> str:
    ours = figures[OURS]
    return _seconds(ours) + (f", {ours.megabytes}" if ours.megabytes else "")


def _peer(figures: Named) -> Figure | None:
    return next((figure for what, figure in figures.items() if what not in (OURS, TOLD)), None)


def _python(figures: Named) -> str:
    peer, ours = _peer(figures), figures.get(TOLD, figures[OURS])
    if peer is None:
        return _command(figures)
    if peer.seconds is None or ours.seconds is None:
        return f"{_command(figures)}, peer fails"
    ratio = peer.seconds / ours.seconds
    text = "> " * (peer.quality == STOPPED) + f"{ratio:.{int(ratio < 10)}f}x"
    text += "†" * _is_worse(figures[OURS].quality, peer.quality)
    return f"{_command(figures)}, " + (f"**{text}**" if ratio < 1 else text)


def _is_worse(ours: str, theirs: str) -> bool:
    """Another number of patterns, or a lower score."""
    if ours.endswith("found"):
        return theirs not in (ours, STOPPED)
    scores = re.findall(r"-?\d\.\d+", f"{ours} {theirs}")
    return len(scores) == 2 and float(scores[0]) < float(scores[1]) - _TOLERANCE


def _page(figures: Named) -> str:
    if any(figure.seconds is None for figure in figures.values()):
        return "failed"
    views = [figure for what, figure in figures.items() if what.startswith("view ")]
    slowest = max(views, key=lambda figure: figure.seconds or 0, default=None)
    return ", ".join(map(_seconds, (figures["result"], figures.get("step"), slowest)))
