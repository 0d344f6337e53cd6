"""The pictures that every clustering has."""

from typing import cast

from markupsafe import Markup

from clusterdeck.components import readouts
from clusterdeck.components.figure import Figure, blank
from clusterdeck.components.raster import png_url
from clusterdeck.components.silhouette import silhouette_plot
from clusterdeck.components.small_table import small_table, swatch
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.outcomes import NOISE
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.results import known_classes
from clusterdeck.engine.results.profile import profile
from clusterdeck.pages.cluster.plots.scene import Scene, is_image
from clusterdeck.pages.shared.pictures import Layer, Paint, Plot
from clusterdeck.pages.view import View

# How many of the largest clusters, and of the columns or classes, a card shows.
_CLUSTERS = 30
_LINES = 60


def _silhouette(scene: Scene) -> Figure:
    scene.view.screen.pause()
    found = scene.found
    if found.separation is None:
        return blank("The silhouette needs two clusters.")
    labels, shown = found.outcome.labels[found.separation.rows], range(min(found.count, _CLUSTERS))
    widths = [found.separation.widths[labels == label] for label in shown]
    sizes, colors = found.outcome.sizes[: len(shown)].tolist(), list(map(scene.color, shown))
    return silhouette_plot(widths, sizes, colors, found.separation.silhouette)


def _profile(scene: Scene) -> Markup:
    table = profile(scene.found.data, scene.found.outcome.labels, _LINES)
    table = table[table["cluster"] < _CLUSTERS]
    heads = [_group(scene, label) for label in table["cluster"]]
    lines = [[name, *map(readouts.number_text, cells)] for name, cells in table.items()][1:]
    more = "The download has all clusters and columns." * (
        scene.found.count > _CLUSTERS or len(lines) > _LINES
    )
    return small_table(["", *heads], lines, caption=more)


def _confusion(scene: Scene) -> Markup:
    known = scene.found.comparison
    assert known
    whole = known.confusion()
    table = whole.iloc[:_LINES, : _CLUSTERS + 1]
    heads = [_group(scene, NOISE if name == "noise" else int(name)) for name in table.columns[1:]]
    lines = [[name, *(f"{n:,}" if n else "·" for n in row)] for name, *row in table.to_numpy()]
    caption = f"{_misplaced_text(scene)}. Each cluster is paired with one class at most."
    caption += " The download has the whole table." * (table.shape != whole.shape)
    paired = {(at, at) for at in range(len(known.matches))}
    return small_table([known.column, *heads], lines, paired, caption)


def _misplaced(scene: Scene) -> Paint:
    known = scene.found.comparison
    assert known
    return Paint(strength=known.misplaced.astype(float), key=f"solid: {_misplaced_text(scene)}")


def _misplaced_text(scene: Scene) -> str:
    known = scene.found.comparison
    assert known
    share = readouts.share_text(known.misplaced_share() or 0)
    return f"{counted(int(known.misplaced.sum()), 'row')} misplaced ({share})"


def _segmented(scene: Scene) -> Markup:
    colors = scene.found.table("palette")["color"][:_CLUSTERS]
    swatches = Markup().join(Markup("<span>{}</span>").format(swatch(c, c)) for c in colors)
    markup = Markup(
        '<figure class="segmented"><img alt="The image in the colours of its clusters" '
        'src="{}"><figcaption>{}'
        '<button class="quiet" data-action="saveImage">Download image</button>'
        "</figcaption></figure>"
    )
    return markup.format(png_url(scene.found.to_image()), swatches)


def _words(scene: Scene) -> Markup:
    words = scene.found.table("top_words").groupby("cluster")["word"].agg(", ".join)
    lines = [[_group(scene, cast("int", label)), text] for label, text in words[:_CLUSTERS].items()]
    return Markup('<div class="words">{}</div>').format(small_table([], lines))


def _has_columns(view: View) -> bool:
    return view.data.kind not in ("distances", "graph")


def _has_text(view: View) -> bool:
    return cast("Features", view.data.take("features")).has_words


def _group(scene: Scene, label: int) -> Markup:
    return swatch(scene.color(label), "noise" if label == NOISE else label)


def _has_classes(view: View) -> bool:
    return known_classes(view.data) is not None


# These come before a method's own plots.
LEADING_PLOTS = (
    Plot("image", "Segmented image", "", _segmented, is_image),
    Plot("words", "Top words", "what sets each cluster apart", _words, _has_text),
)
PLOTS = (
    Plot("silhouette", "Silhouette", "below 0, another cluster is nearer", _silhouette),
    Plot("profile", "Profile", "means and commonest levels", _profile, _has_columns),
    Plot("confusion", "Against classes", "rows by class and cluster", _confusion, _has_classes),
)
LAYERS: tuple[Layer[Scene], ...] = (
    Layer("clusters", "Clusters", lambda _: Paint()),
    Layer("misplaced", "Misplaced rows", _misplaced, _has_classes),
)
