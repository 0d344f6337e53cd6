"""Frequent subgraphs on the Journeys page: a gallery, and the clicked one beside it."""

import numpy as np
import pandas as pd

from clusterdeck.components import readouts
from clusterdeck.components.figure import blank
from clusterdeck.components.journeys.shapes import Exhibit, gallery_grid, gallery_plot
from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.patterns.linked.layout import positions
from clusterdeck.engine.patterns.subgraphs import cases_holding, speller
from clusterdeck.engine.reading.wording import counted
from clusterdeck.pages.journeys import listing
from clusterdeck.pages.journeys.scene import Drawn, Picture, Scene
from clusterdeck.pages.shared import pattern_picks

LACKS = ("patterns", "curve")
_CONSIDERED = 500


def holders(scene: Scene, row: int) -> Indices:
    return cases_holding(scene.job, scene.found.outcome, row)


def _exhibit(scene: Scene, row: int) -> Exhibit:
    found = scene.found.outcome
    subgraph, links = speller(found).subgraph(row), found.spell(np.array([row]))["items"][0]
    count, share = int(found.measures["count"][row]), found.measures["support"][row]
    noun = "case" if scene.sequences.graphs is None else "graph"
    caption = f"{counted(count, noun)} · {readouts.share_text(share)}"
    about = [caption, *links]
    if len(scene.groups) > 1:
        held = holders(scene, row)
        shares = [np.isin(g.rows, held).sum() / max(len(g), 1) for g in scene.groups]
        texts = list(map(readouts.share_text, shares))
        caption = " against ".join(texts)
        about[1:1] = [f"{g.name}: {text}" for g, text in zip(scene.groups, texts, strict=True)]
    return Exhibit(subgraph, positions(subgraph), caption, pattern_picks.identity([links]), about)


def _gallery(scene: Scene) -> Drawn:
    row, size = scene.picked, scene.view.size
    columns, lines = gallery_grid(size, row is not None)
    first = listing.shortlist(scene).rows(_CONSIDERED)
    # The parts of a large subgraph mostly share its cases, and would fill the gallery.
    is_repeat = pd.Series(scene.found.outcome.measures["count"][first]).duplicated()
    rows = first[np.argsort(is_repeat.to_numpy(), kind="stable")][: columns * lines].tolist()
    if not rows and row is None:
        return Drawn(blank("No subgraph is listed. Lower minsup, or lift a filter."))
    shown, large = [_exhibit(scene, r) for r in rows], None if row is None else _exhibit(scene, row)
    key = (
        "From the top of the table, the first of each count. Click one for the cases that hold it."
    )
    if len(scene.groups) > 1:
        key += f" Supports: {' against '.join(group.name for group in scene.groups)}."
    return Drawn(gallery_plot(shown, large, scene.style, size, pattern_picks.PATTERN), key)


PICTURES = (Picture("gallery", "Graphs", _gallery),)
