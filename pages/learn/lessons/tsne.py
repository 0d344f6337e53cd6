"""How t-SNE works: a Gaussian for each point, p beside q, the heavy tail, and KL falling."""

from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from clusterdeck.components import readouts
from clusterdeck.components.figure import Figure
from clusterdeck.components.learn import similarities as plots
from clusterdeck.components.learn.pen import picked, rounds
from clusterdeck.components.learn.sheet import cloud
from clusterdeck.components.palette import GREY
from clusterdeck.engine.arrays import Codes, Matrix
from clusterdeck.engine.contract.params import param
from clusterdeck.engine.lessons import similarities
from clusterdeck.engine.lessons.similarities import KEPT_STEPS, Frame
from clusterdeck.engine.maps.nearby.start import laid_out
from clusterdeck.engine.maps.stochastic.layout import EXAGGERATED_STEPS, STEPS
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.running.lazy import cached_property
from clusterdeck.pages.learn.lesson import Lesson, OwnData, Panel, Scene, Sheet, Step, Story
from clusterdeck.pages.learn.telling import PICKED_KEY

WIDENINGS = 4
EVERY_BELL, START, TAILS = range(WIDENINGS, WIDENINGS + 3)
_MOST, _FAINT, _CLOSEST = 0.9, 0.05, 5


@dataclass(frozen=True, slots=True)
class Params:
    perplexity: int = param(
        15,
        legal=(5, 100),
        slider=(5, 50),
        label="Perplexity",
        help="About how many neighbours count.",
    )


class _Course:
    def __init__(self, scene: Scene[Params]) -> None:
        self.scene, job = scene, scene.job
        kept = laid_out(job, scene.features, "euclidean").rows
        self.points, self.groups = scene.points[kept], scene.groups[kept]
        self.perplexity = min(scene.params.perplexity, (len(kept) - 1) // 2)
        self.ladder = np.geomspace(2, self.perplexity, WIDENINGS).round().astype(int).tolist()
        self.bells = [similarities.bells(job, scene.features, each) for each in self.ladder]
        numbers = {str(number): number for number in range(len(kept))}
        # At first one in a sparse part, where even a narrow bell can be seen.
        sparse = self.bells[0].distances[:, -1].argsort()[len(kept) * 7 // 8]
        self.point = numbers.get(scene.view.query.get("pick", ""), int(sparse))
        self.clicks = list(scene.clicks)

    @property
    def near(self) -> Codes:
        neighbors: Codes = self.bells[-1].neighbors[self.point]
        return neighbors

    @cached_property
    def descent(self) -> similarities.Descent:
        return similarities.descent(self.scene.job, self.scene.features, self.perplexity)

    def show(self, step: int) -> Step:
        if step <= EVERY_BELL:
            self.pick_among(self.points)
            return self.in_the_data(step)
        frame = self.descent.frames[max(step - TAILS, 0)]
        self.pick_among(None if step == TAILS else _placed(frame))
        return self.on_the_map(frame, step == TAILS)

    def pick_among(self, places: Matrix | None) -> None:
        """Points move from step to step, so the URL keeps a clicked one's number, not its place."""
        if self.clicks:
            click = self.clicks.pop()
            if places is not None:
                self.point = int(np.linalg.norm(places - click, axis=1).argmin())
            self.scene.view.remember(pick=str(self.point), clicks=None)

    def in_the_data(self, step: int) -> Step:
        shown, point, scene = self.bells[: step + 1], self.point, self.scene
        bells, perplexity = shown[-1], self.ladder[len(shown) - 1]
        sigma, holding = bells.sigmas[point], bells.holding(point, _MOST)
        share = f"{_MOST:.0%} of the weight goes to its {counted(holding, 'nearest neighbour')}"
        shapes = plots.bell_rings(self.points[point], sigma)
        if step == 0:
            caption = (
                "t-SNE first asks who is whose neighbour. A Gaussian bell sits on the picked "
                "point, and gives each other point a weight by its height there. It starts "
                f"narrow: at perplexity {perplexity} its width is {sigma:.2f}, and {share}."
            )
        elif step < EVERY_BELL:
            caption = (
                f"At perplexity {perplexity} the bell widens to {sigma:.2f}, and {share}. "
                "Perplexity is the number of neighbours that count: the bell grows until the "
                f"weight is as spread out as if {perplexity} shared it equally."
            )
        else:
            some = np.unique(np.linspace(0, len(self.points) - 1, 18).astype(int))
            shapes.insert(0, rounds(self.points[some], bells.sigmas[some], GREY, 0.1, 0.9))
            caption = (
                f"Every point gets its own bell, and {len(some)} are drawn. To count {perplexity} "
                f"neighbours each, widths run from {bells.sigmas.min():.2f} in a crowd to "
                f"{bells.sigmas.max():.2f} where points are sparse. The weights that two points "
                "give each other are averaged into p: how close the pair should be."
            )
        if perplexity == self.perplexity < scene.params.perplexity:
            caption += f" {len(self.points)} points allow no more."
        ties = plots.ties(self.points, point, bells.neighbors[point, :holding])
        main = scene.sheet(scene.groups, [picked(self.points[point])], [ties], shapes=shapes)
        reach = max(3 * self.bells[-1].sigmas[point], 1.2 * bells.distances[point, 0])
        weights = bells.weights[point]
        highest = self.bells[0].weights[point, 0]
        bars = plots.weight_bars({plots.P_COLOR: weights}, highest, "Weight")
        beside = [
            Panel("The picked point’s bell", plots.bell_plot(shown, point, reach)),
            Panel("Each neighbour’s weight", bars),
        ]
        return Step(caption, main, beside, self.key("The data"))

    def on_the_map(self, frame: Frame, tails: bool) -> Step:
        p, q = self.descent.p(self.point)[self.near], frame.q(self.point)[self.near]
        highest = max(p.max(), self.descent.frames[-1].q(self.point).max())
        bars = plots.weight_bars({plots.P_COLOR: p, plots.Q_COLOR: q}, highest, "Weight")
        pairs = [("p: data", plots.P_COLOR), ("q: map", plots.Q_COLOR)]
        beside = [
            Panel("KL: how far q is from p", plots.divergence_plot(self.descent, frame.step)),
            Panel(_keyed("p beside q", pairs), bars),
        ]
        if tails:
            near, far = similarities.distances_at(_FAINT)
            caption = (
                "On the map, closeness is not a Gaussian but 1 / (1 + d²), which has a heavy tail. "
                f"A pair that should have a closeness of {_FAINT} would sit {near:.1f} apart "
                f"under the Gaussian, and sits {far:.1f} apart here. That makes room on a flat "
                "map, and opens the gaps between groups."
            )
            curves = [("Gaussian: for p", plots.P_COLOR), ("Heavy tail: for q", plots.Q_COLOR)]
            return Step(caption, plots.tails_plot(_FAINT), beside, readouts.key("", curves))
        met = q[:_CLOSEST].sum() / p[:_CLOSEST].sum()
        caption = (
            f"{self.progress(frame.step)} For the picked point’s {_CLOSEST} nearest neighbours, "
            f"q is {met:.0%} of p."
        )
        return Step(caption, self.map(frame), beside, self.key("The map"))

    def progress(self, step: int) -> str:
        curve = self.descent.curve.set_index("step")["kl"]
        kl = curve[step]
        if step == 0:
            return (
                "The map starts as a tiny random heap. It has weights of its own, q, from the "
                "distances on it, and so far all are alike. KL divergence measures how far q is "
                f"from p: it is {kl:.2f}, and 0 would be a perfect match."
            )
        before = curve[KEPT_STEPS[KEPT_STEPS.index(step) - 1]]
        if step == KEPT_STEPS[1]:
            return (
                f"Move {step}: a pair pulls together where p is above q, and pushes apart where "
                f"it is below. For the first {EXAGGERATED_STEPS} moves the pull is exaggerated, "
                f"so that groups gather before the details are settled. KL is {kl:.2f}."
            )
        if step <= EXAGGERATED_STEPS:
            return (
                f"Move {step}: the exaggerated pull packs neighbours tightly, which leaves groups "
                f"free to slide past each other. KL has gone from {before:.2f} to {kl:.2f}."
            )
        if step < STEPS:
            return (
                f"Move {step}: with the plain pull, the map spreads out and each point settles "
                f"among its neighbours. KL has gone from {before:.2f} to {kl:.2f}."
            )
        return (
            f"After {STEPS} moves, KL has gone from {curve[0]:.2f} to {kl:.2f}. It charges much "
            "for parting neighbours, and little for misplacing distant points. So trust who is "
            "next to whom, and not the sizes or the gaps."
        )

    def map(self, frame: Frame) -> Figure:
        points = _placed(frame)
        ties = plots.ties(
            points, self.point, self.near[: self.bells[-1].holding(self.point, _MOST)]
        )
        drawn = cloud(
            points, self.groups, self.scene.view.size, [picked(points[self.point])], [ties]
        )
        for name in ("xaxis", "yaxis"):
            drawn["layout"][name]["visible"] = False
        return drawn

    def key(self, shown: str) -> Markup:
        count = len(self.points)
        # A stride of some three eighths visits every part of the data soon.
        other = readouts.button("Another point", "pick", str((self.point + count * 3 // 8) % count))
        return readouts.key(shown, ()) + PICKED_KEY + other


def _placed(frame: Frame) -> Matrix:
    places: Matrix = frame.points / (np.ptp(frame.points) or 1)
    return places


def _keyed(title: str, entries: list[tuple[str, str]]) -> Markup:
    return Markup('{}<small class="keyed">{}</small>').format(title, readouts.key("", entries))


def tell(scene: Scene[Params]) -> Story:
    own = OwnData("map", {"method": "tsne", "perplexity": scene.params.perplexity})
    return Story(TAILS + len(KEPT_STEPS), _Course(scene).show, own)


LESSON = Lesson(
    "How t-SNE works",
    "Click a point in a dense group and one in a sparse group, and compare their bells. Then step.",
    Params,
    tell,
    Sheet("uneven", size=90, noise=0.4, largest=300, fewest=11),
    clicks=1,
    seconds=2.5,
)
