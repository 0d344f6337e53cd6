"""The table's first patterns as a graph of their items."""

import numpy as np

from clusterdeck.components.rule_plots import marks
from clusterdeck.components.rule_plots.graph import item_graph
from clusterdeck.engine.contract.inputs import Edges
from clusterdeck.engine.networks.drawing.layout import layout
from clusterdeck.engine.networks.network import Links, Network
from clusterdeck.engine.reading.wording import counted
from clusterdeck.pages.rules.scene import Drawn, RulesView, Scene

# The area that keeps a pattern's dot readable, and the height that an item's name needs around it.
_PATTERN_PIXELS, _ITEM_HEIGHT = 7_000, 75
_MOST_PATTERNS, _ARROWS_PER_PATTERN = 100, 2.5


def draw(scene: Scene) -> Drawn:
    size = scene.view.size
    area = max(size[0] * size[1], 4 * _PATTERN_PIXELS)
    most = min(area // _PATTERN_PIXELS, _MOST_PATTERNS)
    _, items, rules = scene.leading(most, 2 * most)
    widths = [marks.label_room([item]) for item in items]
    # Long rules have many arrows, so fewer of them stay readable.
    arrows = np.cumsum([len(rule.left) + len(rule.right) for rule in rules])
    most = max(int(np.count_nonzero(arrows <= _ARROWS_PER_PATTERN * most)), 1)
    rows, items, rules = scene.leading(most, int(area / (_ITEM_HEIGHT * np.mean(widths))))
    ends = [
        (item, len(items) + at)
        for at, rule in enumerate(rules)
        for item in (*rule.left, *rule.right)
    ]
    sources, targets = np.array(ends).T
    links = Links.of(Edges(sources, targets, np.ones(len(ends))), len(items) + len(rules))
    figure = item_graph(items, rules, layout(scene.view.job, Network(links, links.parts)), size)
    reading = marks.hint(f"The table's first {counted(len(rules), scene.noun)}.")
    return Drawn(figure, marks.color_key(scene.slots(rows)), reading)


VIEW = RulesView("graph", "Item graph", draw)
