"""Why scaling matters: a change of unit changes the clusters."""

from dataclasses import dataclass
from urllib.parse import urlencode

import numpy as np

from clusterdeck.components.learn import centers, pen
from clusterdeck.components.learn.sheet import cloud
from clusterdeck.components.readouts import number_text
from clusterdeck.components.small_table import small_table
from clusterdeck.engine import results
from clusterdeck.engine.arrays import Codes, Matrix
from clusterdeck.engine.contract.params import param
from clusterdeck.engine.lessons import kmeans
from clusterdeck.engine.lessons.shapes import SHEET
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.wording import counted
from clusterdeck.pages.learn.clustered import k_param, partition
from clusterdeck.pages.learn.lesson import (
    COLUMNS,
    Lesson,
    OwnData,
    Panel,
    Scene,
    Sheet,
    Step,
    Story,
    data_of,
)

ONE_COLUMN = Problem("All points have the same x or the same y. Draw some away from that line.")


@dataclass(frozen=True, slots=True)
class Params:
    factor: float = param(
        100,
        legal=(0.001, 1000),
        slider=(0.01, 100),
        log=True,
        label="Factor on y",
        help="100 turns metres into centimetres.",
    )
    k: int = k_param()


def tell(scene: Scene[Params]) -> Story:
    k, factor = scene.params.k, scene.params.factor
    if not np.ptp(scene.points, axis=0).all():
        raise ONE_COLUMN.error()
    kmeans.require_points(scene.job, scene.features, k)
    measured = scene.points * (1, factor)

    def clustered(points: Matrix, scale: str) -> tuple[Matrix, Codes]:
        found = results.run(scene.job, data_of(scene.job, points, scale), "kmeans", {"k": k})
        return found.input.values, found.outcome.labels

    def show(step: int) -> Step:
        before = kmeans.matched(scene.groups, clustered(scene.points, "none")[1])[0]
        values, labels = clustered(measured if step else scene.points, _scale(step))
        labels, moved = kmeans.matched(before, labels)
        deviations = values.std(axis=0)
        shares = deviations**2 / np.square(deviations).sum()
        stretch = deviations / scene.points.std(axis=0)
        main = partition(scene, labels, pen.rings(scene.points, moved), stretch=stretch)
        if step == 2:
            marks = [centers.centers_mark(kmeans.grouped(values, labels, k).centers)]
            main = cloud(values, labels, scene.view.size, marks, titles=("x", f"y × {factor:g}"))
        elif step:
            ticks = np.arange(0, SHEET[1], 2)
            named = {"tickvals": ticks.tolist(), "ticktext": [f"{y:g}" for y in ticks * factor]}
            main["layout"]["yaxis"] |= named
            main["layout"]["yaxis"]["title"]["text"] = f"y × {factor:g}"
        columns = zip(COLUMNS, values.min(axis=0), values.max(axis=0), deviations, strict=True)
        rows = ([name, *map(number_text, numbers)] for name, *numbers in columns)
        table = small_table(["Column", "Lowest", "Highest", "Deviation"], rows)
        bars = centers.share_bars(dict(zip(COLUMNS, shares, strict=True)), "Share")
        beside = [
            Panel("Who decides the squared distances", bars),
            Panel("What k-means gets", table),
        ]
        key = "Ringed points were in another cluster at step 0." * bool(moved.any() and step != 2)
        return Step(_caption(step, factor, shares[1], int(moved.sum())), main, beside, key)

    query = {"method": "kmeans", "k": k}
    compared = {"show": "compare", "pin": urlencode(query), "pin_scale": "none"}
    return Story(4, show, OwnData("sensitivity", query | compared))


def _scale(step: int) -> str:
    return "standard" if step == 3 else "none"


def _caption(step: int, factor: float, of_y: float, moved: int) -> str:
    how = f"differ from step 0 in {counted(moved, 'point')}" if moved else "are those of step 0"
    differ = f"The clusters {how}."
    return (
        "Say that x and y are both in metres. k-means adds their squared differences to measure "
        f"how far apart two points are. Here y makes up {of_y:.0%} of those squared distances.",
        f"Now y is written in another unit: its numbers are multiplied by {factor:g}. The points "
        f"are the same, but y makes up {100 * of_y:.4g}% of the squared distances. {differ}",
        "This is what k-means sees, with one unit as long on x as on y. The column with the wider "
        "spread of numbers decides, whether or not it matters more. Income in dollars beside age "
        "in years looks like this.",
        "Standard scaling takes each column’s mean away and divides by its standard deviation. "
        f"Now x and y have an equal say, whatever the factor is. {differ} The Data page scales a "
        "table this way unless you choose otherwise.",
    )[step]


LESSON = Lesson(
    "Why scaling matters",
    "At step 1, move Factor on y. The points stay where they are: why do the borders turn? Then "
    "move it at step 3.",
    Params,
    tell,
    seconds=4,
    sheet=Sheet("blobs"),
)
