"""Apriori on ten baskets: a rare set rules out every set that holds it."""

from dataclasses import dataclass
from itertools import groupby

from markupsafe import Markup

from clusterdeck.components.learn import candidates
from clusterdeck.components.learn.candidates import Node, Place
from clusterdeck.engine.contract.params import param
from clusterdeck.engine.lessons import levels
from clusterdeck.engine.lessons.levels import Pattern, Rows, Search, State
from clusterdeck.engine.reading.wording import counted, listed
from clusterdeck.pages.learn.lesson import Lesson, OwnData, Panel, Scene, Step, Story
from clusterdeck.pages.learn.moments import Moments

ITEMS = "apples", "bread", "cheese", "dates", "eggs"
SETS = levels.lattice(ITEMS)
_NOUNS = "single item", "pair", "triple", "quadruple", "quintuple"
# In hundredths of the chart. The style sheet makes a node twice as high.
_HALF_HEIGHT = 4.5


def _short(items: Pattern) -> str:
    return "".join(item[0] for item in items).upper()


_NAMED = {_short(items): items for items in SETS}
BASKETS = tuple(
    _NAMED[name] for name in ("ABC", "ABD", "BCE", "ABC", "AD", "BCD", "ABCE", "AC", "ABD", "BD")
)


@dataclass(frozen=True, slots=True)
class Params:
    min_count: int = param(
        3,
        legal=(1, len(BASKETS)),
        slider=(1, 9),
        label="Min count",
        help="A set is frequent if at least so many of the ten baskets hold it.",
    )


def tell(scene: Scene[Params]) -> Story:
    least = scene.params.min_count
    search = levels.apriori(scene.job, BASKETS, least)
    moments = _moments(search, least)

    def show(step: int) -> Step:
        moment = moments[step]
        picked = _NAMED.get(scene.view.query.get("pick", ""), moment.example)
        held = levels.baskets_with(scene.job, BASKETS, picked).tolist()
        about = _about(search, picked, moment.states[picked], sum(held), least)
        rows = candidates.basket_rows(BASKETS, ITEMS, picked, held) + about
        main = _lattice(search, moment.states, picked)
        return Step(moment.caption, main, [Panel("The ten baskets", rows)], candidates.KEY)

    return Story(len(moments), show, OwnData("rules", {"method": "itemsets"}, "baskets"))


def _moments(search: Search, least: int) -> Moments:
    moments = Moments()
    moments.add(
        f"The {len(ITEMS)} items, A for apples to E for eggs, make {len(SETS)} sets. A line "
        f"joins a set to those with one item more. Which sets are in at least {least} of the ten "
        "baskets? Apriori finds them all without counting them all.",
        ITEMS[:2],
        dict.fromkeys(SETS, "open"),
    )
    for size, level in enumerate(search.levels, 1):
        if not (sets := tuple(level.counts)):
            break
        noun = _NOUNS[size - 1]
        if size > 1:
            moments.add(
                f"A {noun} is a candidate only if all of its parts, one row up, are "
                f"frequent. That leaves {len(sets)} of {sum(len(s) == size for s in SETS)} to "
                f"count: {_names(sets)}.",
                sets[0],
                dict.fromkeys(sets, "candidate"),
            )
        rare = level.rare
        moments.add(
            f"One pass over the baskets counts {counted(len(sets), noun)}. "
            f"Frequent, with {least} or more: {_names(level.frequent)}. Too rare: "
            + (listed(f"{_short(s)} with {level.counts[s]}" for s in rare) or "none")
            + ".",
            (rare or sets)[0],
            {s: "rare" if s in rare else "frequent" for s in sets},
        )
        ruled_out = search.ruled_out(SETS, size)
        if new := tuple(s for s in ruled_out if moments[-1].states[s] == "open"):
            first = min(new, key=SETS.index)
            part = ruled_out[first]
            moments.add(
                f"Adding an item can never raise a count: every basket with {_short(first)} also "
                f"has {_short(part)}, so {_short(first)} is in at most {level.counts[part]}. All "
                "sets that hold a rare one are pruned without a look at the baskets, which "
                f"saves {counted(len(new), 'count')} here.",
                first,
                dict.fromkeys(new, "pruned"),
            )
    spared = len(SETS) - len(search.counts)
    moments.add(
        f"No candidate is left. Apriori counted {len(search.counts)} of the {len(SETS)} sets, "
        f"pruned {spared}, and found {counted(len(search.frequent), 'frequent set')}: the same "
        "as counting them all would. With 100 items there are over 10³⁰ sets, and only pruning "
        "makes the search possible.",
        (search.frequent or SETS)[-1],
        {},
    )
    return moments


def _names(sets: Rows) -> str:
    return ", ".join(map(_short, sets)) or "none"


def _about(search: Search, picked: Pattern, state: State, count: int, least: int) -> Markup:
    said = f"It is in {counted(count, 'basket')}. "
    if state == "pruned":
        part = search.ruled_out((picked,), len(picked))[picked]
        said += (
            f"Apriori never counts it: its part {_short(part)} is in only {search.counts[part]}."
        )
    elif state in ("frequent", "rare"):
        said += f"It needs {least}, so it is {'frequent' if state == 'frequent' else 'too rare'}."
    else:
        said += "Apriori does not know that yet."
    about = Markup('<p class="picked-pattern"><b>{}: {}</b>{}</p>')
    return about.format(_short(picked), ", ".join(picked), said)


def _lattice(search: Search, states: dict[Pattern, State], picked: Pattern) -> Markup:
    counts = {s: n for s, n in search.counts.items() if states[s] in ("frequent", "rare")}
    nodes: dict[Pattern, Node] = {}
    for size, sets in groupby(SETS, len):
        row = list(sets)
        spacing, width = (10, 9) if len(row) > len(ITEMS) else (17, 13)
        for at, items in enumerate(row):
            place = 50 + spacing * (at - (len(row) - 1) / 2), 21 * size - 13
            name = _short(items)
            nodes[items] = Node(name, name, states[items], counts.get(items), place, width)

    def end(items: Pattern, down: float) -> Place:
        return nodes[items].place[0], nodes[items].place[1] + down

    lines = [
        (end(part, _HALF_HEIGHT), end(whole, -_HALF_HEIGHT), nodes[whole])
        for whole in SETS[len(ITEMS) :]
        for part in levels.parts(whole)
    ]
    return candidates.chart("lattice", nodes.values(), lines, _short(picked), [])


LESSON = Lesson(
    "Apriori: pruning",
    "Play to the end. Then raise Min count, and watch the pruning spread. Click any set to see "
    "its baskets, and why it was or was not counted.",
    Params,
    tell,
    seconds=3.5,
)
