"""How t-SNE misleads: the sizes of groups, the gaps between them, and clumps in noise."""

from dataclasses import dataclass

from clusterdeck.components.figure import Figure
from clusterdeck.components.learn.illusions import gap_labels, half, side_by_side, width_labels
from clusterdeck.engine.contract.params import param
from clusterdeck.engine.lessons import illusions
from clusterdeck.engine.lessons.illusions import ISLAND_GAP, POINTS, Picture
from clusterdeck.engine.reading.wording import counted
from clusterdeck.pages.learn.lesson import Lesson, OwnData, Scene, Step, Story

WIDTHS, GAPS, NOISE, CLUMPS, ISLANDS, CHECK = 0, 2, 4, 5, 6, 7
LOW_PERPLEXITY = 4


@dataclass(frozen=True, slots=True)
class Params:
    perplexity: int = param(
        30,
        legal=(2, 200),
        slider=(2, 200),
        log=True,
        label="Perplexity",
        help="About how many neighbours count.",
    )


def tell(scene: Scene[Params]) -> Story:
    job, chosen = scene.job, scene.params.perplexity

    def drawn(picture: Picture, step: int) -> Figure:
        groups = illusions.islands(job, picture.points) if step >= ISLANDS else picture.groups
        labels = (
            width_labels(picture) if step < GAPS else gap_labels(picture) if step < NOISE else []
        )
        return half(picture.points, groups, labels)

    def count(picture: Picture) -> str:
        return counted(int(illusions.islands(job, picture.points).max()) + 1, "island")

    def answer(truth: Picture, mapped: Picture, step: int) -> str:
        if step < GAPS:
            first, second = mapped.widths()
            return (
                f"On the map the orange group is {second / first:.1f} times as wide as the blue. "
                "Each point’s bell grows until it holds the same number of neighbours, which "
                "evens out dense and sparse. The size of a group on the map says little of its "
                "spread."
            )
        if step < NOISE:
            first, second = mapped.gaps()
            return (
                f"On the map the second gap is {second / first:.1f} times the first. Beyond the "
                "reach of a point’s bell, far and very far weigh the same: nothing. The gaps only "
                f"begin to show once perplexity reaches the size of a group, here {POINTS // 3}."
            )
        if step == CLUMPS:
            return (
                f"The same noise, mapped at a low perplexity of {LOW_PERPLEXITY}. By chance some "
                "points lie a little closer than others. t-SNE sees only those few neighbours, "
                "pulls them into clumps and strings, and pushes the rest away."
            )
        if step == ISLANDS:
            return (
                f"Cut both pictures at every gap over {ISLAND_GAP} times the usual one between "
                f"neighbours. The truth stays {count(truth)}, and the map falls into "
                f"{count(mapped)}. Each looks like a finding, and none is."
            )
        return (
            f"At your perplexity of {chosen}, the same cut leaves {count(mapped)}, and the eye may "
            "see other groups still. Clumps that come and go with the perplexity belong to the "
            "map. Before you believe a cluster, try several values, and look for it in the data."
        )

    def show(step: int) -> Step:
        truth = (illusions.widths, illusions.gaps, illusions.noise)[min(step, NOISE) // 2]()
        perplexity = LOW_PERPLEXITY if NOISE <= step < CHECK else chosen
        titles = "The truth", f"t-SNE, perplexity {perplexity}"
        key = f"This step holds the perplexity at {perplexity}." * (NOISE <= step < CHECK)
        if step in (WIDTHS, GAPS, NOISE):
            main = side_by_side(drawn(truth, step), None, titles)
            return Step(_question(truth, step), main, key=key)
        mapped = illusions.mapped(job, truth, perplexity)
        main = side_by_side(drawn(truth, step), drawn(mapped, step), titles)
        return Step(answer(truth, mapped, step), main, key=key)

    return Story(CHECK + 1, show, OwnData("map", {"method": "tsne", "perplexity": chosen}))


def _question(truth: Picture, step: int) -> str:
    if step == WIDTHS:
        first, second = truth.widths()
        return (
            f"Sizes. Two groups have {POINTS // 2} points each, and the orange one is "
            f"{second / first:.0f} times as wide as the blue. This data is flat already, so a "
            "faithful map could simply copy it."
        )
    if step == GAPS:
        first, second = truth.gaps()
        return (
            "Distances. Three equal groups lie in a row. Blue and orange are close, and the gap "
            f"from orange to green is {second / first:.0f} times as long."
        )
    return f"Noise. These {POINTS} points fell evenly at random on a square. There are no groups."


LESSON = Lesson(
    "How t-SNE misleads",
    "Guess each map before you step to it. Then move Perplexity: does any value make the map "
    "tell the whole truth?",
    Params,
    tell,
    seconds=4,
)
