"""Growing sequence candidates as GSP does: join two that overlap, prune, and count."""

from dataclasses import dataclass
from itertools import accumulate

from markupsafe import Markup

from clusterdeck.components.learn import candidates
from clusterdeck.components.learn.candidates import Line, Node, Place
from clusterdeck.engine.contract.params import param
from clusterdeck.engine.lessons import levels
from clusterdeck.engine.lessons.levels import Level, Pattern, Search, State
from clusterdeck.engine.reading.wording import counted
from clusterdeck.pages.learn.lesson import Lesson, OwnData, Panel, Scene, Step, Story
from clusterdeck.pages.learn.moments import Moments

VISITS = tuple(
    tuple(visit.split())
    for visit in (
        "find view cart pay",
        "find view help cart pay",
        "find view find",
        "view cart pay",
        "view find cart",
        "find view cart pay",
        "view find view",
        "find view help",
        "find cart pay",
        "find view cart",
    )
)
# In hundredths of the chart: the width of each length's column, and the gap after it.
_WIDTHS, _GAP = (10, 18, 24, 30), 6
_LEFTS = (0, *accumulate(width + _GAP for width in _WIDTHS))


@dataclass(frozen=True, slots=True)
class Params:
    min_count: int = param(
        3,
        legal=(3, len(VISITS)),
        slider=(3, 9),
        label="Min count",
        help="A pattern is frequent if at least so many of the ten visits hold it.",
    )


def tell(scene: Scene[Params]) -> Story:
    least = scene.params.min_count
    search = levels.gsp(scene.job, VISITS, least)
    moments = _moments(search, least)

    def show(step: int) -> Step:
        moment = moments[step]
        picked = tuple(scene.view.query.get("pick", "").split("-"))
        picked = picked if picked in moment.states else moment.example
        places = levels.places_of(scene.job, VISITS, picked)
        about = _about(search, picked, moment.states[picked], sum(map(bool, places)))
        beside = [
            Panel("Ten visits to a shop’s site", candidates.case_rows(VISITS, places) + about)
        ]
        return Step(moment.caption, _tree(search, moment.states, picked), beside, candidates.KEY)

    return Story(len(moments), show, OwnData("journeys", {"method": "sequences"}, "sequences"))


def _text(pattern: Pattern) -> str:
    return "\u00a0→\u00a0".join(pattern)


def _quoted(pattern: Pattern) -> str:
    return f"“{_text(pattern)}”"


def _moments(search: Search, least: int) -> Moments:
    moments = Moments()
    for length, level in enumerate(search.levels, 1):
        example = max(level.parents, key=lambda each: level.counts.get(each, -1))
        moments.add(
            _joined(level, example, least), example, dict.fromkeys(level.parents, "candidate")
        )
        if level.pruned:
            doomed, part = next(iter(level.pruned.items()))
            moments.add(
                f"Every shorter pattern inside a candidate must be frequent too. {_quoted(doomed)} "
                f"holds {_quoted(part)}, which is not, so it is pruned without a look at the "
                f"visits. That saves {counted(len(level.pruned), 'count')}.",
                doomed,
                dict.fromkeys(level.pruned, "pruned"),
            )
        if level.counts:
            moments.add(
                f"One pass over the visits counts {counted(len(level.counts), 'candidate')}: "
                f"{len(level.frequent)} frequent, {len(level.rare)} too rare. {_quoted(example)} "
                f"is in {level.counts[example]} visits. "
                + (
                    "A visit counts once, however often it repeats a pattern."
                    if length == 1
                    else "Other events may come in between, but the order must hold."
                ),
                example,
                {each: "rare" if each in level.rare else "frequent" for each in level.counts},
            )
    events, longest = len(search.levels[0].parents), len(search.levels)
    possible = sum(events**length for length in range(1, longest + 1))
    found = counted(len(search.frequent), "frequent pattern")
    moments.add(
        f"Nothing more can be joined. The search found {found} with {len(search.counts)} "
        f"counts. Trying every pattern of up to {counted(longest, 'event')} would have taken "
        f"{possible}.",
        (search.frequent or tuple(moments[-1].states))[-1],
        {},
    )
    return moments


def _joined(level: Level, example: Pattern, least: int) -> str:
    made = counted(len(level.parents), "candidate")
    if len(example) == 1:
        return (
            "Each visit is a sequence of events. Which patterns, such as “view, and later pay”, "
            f"are in at least {least} of the ten? They are grown one event at a time. The single "
            f"events are the first {made}."
        )
    if len(example) == 2:
        return (
            "Each frequent event is joined to each. Order matters, so “view → pay” is not "
            f"“pay → view”, and an event may follow itself. That makes {made}."
        )
    first, second = level.parents[example]
    return (
        f"Two frequent patterns join where they overlap: {_quoted(first)} ends as "
        f"{_quoted(second)} begins, which gives {_quoted(example)}. That makes {made} of "
        f"{len(example)} events."
    )


def _about(search: Search, picked: Pattern, state: State, count: int) -> Markup:
    level = search.levels[len(picked) - 1]
    said = f"It is in {counted(count, 'visit')}."
    if parents := level.parents[picked]:
        said += f" Joined from {' and '.join(map(_quoted, parents))}."
    if state == "pruned":
        said += f" The search never counts it, as {_quoted(level.pruned[picked])} is not frequent."
    return Markup('<p class="picked-pattern"><b>{}</b>{}</p>').format(_text(picked), said)


def _tree(search: Search, states: dict[Pattern, State], picked: Pattern) -> Markup:
    nodes: dict[Pattern, Node] = {}
    lines: list[Line] = []
    headings: list[tuple[str, Place]] = []
    for at, (level, width) in enumerate(zip(search.levels, _WIDTHS, strict=False)):
        shown, middle = [each for each in level.parents if each in states], _LEFTS[at] + width / 2
        headings += [(counted(at + 1, "event"), (middle, 2))] * bool(shown)
        for row, pattern in enumerate(shown):
            height = 53 + (row - (len(shown) - 1) / 2) * min(94 / len(shown), 11)
            count = None if states[pattern] == "candidate" else level.counts.get(pattern)
            name, state = "-".join(pattern), states[pattern]
            nodes[pattern] = Node(
                name, candidates.chain(pattern), state, count, (middle, height), width
            )
            lines += [
                ((_LEFTS[at] - _GAP, nodes[parent].place[1]), (_LEFTS[at], height), nodes[pattern])
                for parent in level.parents[pattern]
            ]
    return candidates.chart("growing", nodes.values(), lines, "-".join(picked), headings)


LESSON = Lesson(
    "Growing sequences",
    "Before each join, guess which frequent patterns overlap. Click a candidate to see the two "
    "that it was made from, and the visits that hold it.",
    Params,
    tell,
    seconds=3.5,
)
