"""The table's first patterns as lines through their items."""

from clusterdeck.components.rule_plots import marks, parallel
from clusterdeck.engine.reading.wording import counted
from clusterdeck.pages.rules.scene import Drawn, RulesView, Scene

_MOST_LINES = 30


def draw(scene: Scene) -> Drawn:
    rows, items, rules = scene.leading(_MOST_LINES, parallel.room(scene.view.size))
    reading = marks.hint(f"The table's first {counted(len(rules), scene.noun)}.")
    key = marks.color_key(scene.slots(rows))
    return Drawn(parallel.parallel_coordinates(items, rules), key, reading)


VIEW = RulesView("parallel", "Parallel coordinates", draw)
