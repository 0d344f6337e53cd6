"""What the pictures of journeys share: an event's colour and id, and how a wait reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from clusterdeck.components import palette, readouts
from clusterdeck.components.figure import plain
from clusterdeck.components.sankey import shortened
from clusterdeck.engine.patterns.journeys.labels import Label
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.running.cache import content_key

# So many labels have a colour to themselves.
NAMED = len(palette.GROUPS)
# The URL parameter that a click on a node, a link or a cell sets.
SPOT = "node"

_QUIET = {"other": palette.GREY, "not begun": "#c9ced4", "ended": "#5f6871"}
_UNITS = ("y", 365.25 * 86_400, 2), ("d", 86_400, 2), ("h", 3600, 1.5), ("min", 60, 1)


@dataclass(frozen=True, slots=True)
class Style:
    """The colours of the most common labels, and whether times are in seconds."""

    colors: dict[Label, str]
    dated: bool

    @classmethod
    def of(cls, common: Sequence[Label], before: Sequence[Label], dated: bool) -> "Style":
        """Labels that were common `before` events were hidden or grouped keep their colour."""
        common, before = (list(dict.fromkeys(map(_bare, each))) for each in (common, before))
        kept = {k: color for k, color in zip(before, palette.GROUPS, strict=False) if k in common}
        # The first colours are the most distinct, but a new label should not pass for a lost one.
        spare = [*palette.GROUPS[len(before) :], *palette.GROUPS[: len(before)]]
        free = (color for color in spare if color not in kept.values())
        return cls({label: kept.get(label) or next(free) for label in common}, dated)

    def color(self, label: Label) -> str:
        """A rare label borrows a colour. It appears only where its name is beside it."""
        if label.kind != "event":
            return _QUIET[label.kind]
        bare = _bare(label)
        return self.colors.get(bare) or palette.GROUPS[int(slug(bare), 16) % NAMED]

    def duration(self, amount: float) -> str:
        if not self.dated:
            return readouts.number_text(float(amount))
        unit, size = next(((u, s) for u, s, least in _UNITS if abs(amount) >= s * least), ("s", 1))
        return f"{amount / size:,.{int(abs(amount / size) < 10)}f}".removesuffix(".0") + f" {unit}"

    def moment(self, time: float, span: float) -> str:
        """A time on an axis that is `span` long."""
        if not self.dated:
            return f"{time:,.6g}"
        shown = "%Y-%m-%d" if span > 6 * 86_400 else "%m-%d %H:%M" if span > 600 else "%H:%M:%S"
        return datetime.fromtimestamp(time, UTC).strftime(shown)

    def wait_line(self, lead: str, wait: float) -> str:
        """A line for a hover label, if there is a wait."""
        return f"<br>{lead}: {self.duration(wait)}" if wait == wait else ""


def _bare(label: Label) -> Label:
    """An event keeps its colour where it stands for a larger step."""
    return Label(label.kind, label.events)


def slug(label: Label) -> str:
    """Stands for a label in the URL, whatever letters its events have."""
    return content_key(label.events, label.more)[:8] if label.events else label.kind[:3]


def named(label: Label, letters: int = 100) -> str:
    """For Plotly."""
    return plain(shortened(label.text, letters), letters)


def dot(label: Label, style: Style) -> str:
    return f'<span style="color:{style.color(label)}">■</span>'


def portion(count: int, whole: int) -> str:
    return f"{counted(count, 'case')}, {readouts.share_text(count / max(whole, 1))}"


def group_title(name: str, cases: int) -> str:
    return name and f"{shortened(name, 44)} ({counted(cases, 'case')})"
