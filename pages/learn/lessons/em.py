"""EM: share the points among the clouds, fit the clouds to their shares, and repeat."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from clusterdeck.components.figure import Figure
from clusterdeck.components.learn.em import (
    CLOUD_NAMES,
    SURE,
    clouds,
    likelihood_plot,
    middles,
    pies,
)
from clusterdeck.components.learn.pen import ringed
from clusterdeck.components.readouts import key
from clusterdeck.engine.arrays import Vector
from clusterdeck.engine.clusters import gmm
from clusterdeck.engine.clusters.mixtures.outlines import COVERED
from clusterdeck.engine.contract.params import param
from clusterdeck.engine.lessons.expectation import (
    SETTLED,
    SPLIT_ROUNDS,
    Fitting,
    Round,
    fitting,
    guessed_middles,
)
from clusterdeck.engine.reading.wording import counted
from clusterdeck.pages.learn.clustered import LARGEST_K, k_param, start_param
from clusterdeck.pages.learn.lesson import Lesson, OwnData, Panel, Scene, Sheet, Step, Story

# Log-likelihoods that differ by less belong to one fit.
_SAME_FIT = 0.5
_REFITTED = {
    "full": "stretches and turns to fit them",
    "tied": "all take the one ellipse that fits best",
    "diag": "stretches along x and y to fit them",
    "spherical": "grows or shrinks to fit them",
}


@dataclass(frozen=True, slots=True)
class Params:
    k: int = k_param("How many clouds to fit.")
    covariance: str = param(
        "full",
        choices=gmm.METHOD.params["covariance"].choices,
        label="Covariance",
        help="The shapes that a cloud may take.",
    )
    start: int = start_param(13)


def tell(scene: Scene[Params]) -> Story:
    params = scene.params
    starts = guessed_middles(scene.job, scene.features, params.k, params.start, scene.clicks)
    course = fitting(scene.job, scene.features, starts, params.covariance)
    steps = [partial(_guess)]
    for before, now in zip(course.shown, course.shown[1:], strict=False):
        if now.number <= SPLIT_ROUNDS:
            steps += [partial(_expect, now=before), partial(_maximise, before=before, now=now)]
        else:
            steps.append(partial(_rounds, before=before, now=now))
    steps.append(partial(_end))
    own = OwnData("cluster", {"method": "gmm", "k": params.k, "covariance": params.covariance})
    return Story(len(steps), lambda step: steps[step](scene, course), own)


def _step(course: Fitting, now: Round, caption: str, main: Figure, ended: bool = False) -> Step:
    plot = likelihood_plot(course.likelihoods, now.number, course.best if ended else None)
    legend = key(f"An ellipse holds {COVERED:.0%} of its cloud. A pie is a point in doubt.", ())
    return Step(caption, main, [Panel("Log-likelihood: higher is better", plot)], legend)


def _shared(scene: Scene[Params], sharing: Round, now: Round, before: Round | None) -> Figure:
    """The clouds of `now`, and the points as `sharing` divides them."""
    over = [*pies(scene.points, sharing.shares), middles(now)]
    return scene.sheet(sharing.shares.argmax(axis=0), over, clouds(now, before))


def _guess(scene: Scene[Params], course: Fitting) -> Step:
    now = course.shown[0]
    caption = (
        f"Suppose that the points came from {counted(len(now.means), 'bell-shaped cloud')}. EM "
        "looks for them, starting from a rough guess. The log-likelihood says how well the clouds "
        f"explain the points. It is {_likelihood(course, now)} now, and EM will raise it."
    )
    return _step(course, now, caption, scene.sheet(None, [middles(now)], clouds(now)))


def _expect(scene: Scene[Params], course: Fitting, now: Round) -> Step:
    top = now.shares.max(axis=0)
    point, unsure = now.example, np.count_nonzero(top < SURE)
    caption = (
        f"Round {now.number + 1}, E step (expectation). The clouds stay still, and each point is "
        "shared among them by how likely each is to have made it. "
    )
    drawn = _shared(scene, now, now, None)
    if unsure:
        caption += (
            f"The ringed point is {_split(now.shares[:, point])}. In all, {unsure} of the "
            f"{len(top)} points are in doubt, with no share of {SURE:.0%} or more."
        )
        drawn["data"].append(ringed(scene.points[point]))
    else:
        caption += f"Here every point gives at least {SURE:.0%} to one cloud."
    return _step(course, now, caption, drawn)


def _split(shares: Vector) -> str:
    largest = np.argsort(-shares, kind="stable")[:3]
    *parts, last = (f"{shares[c]:.0%} {CLOUD_NAMES[c]}" for c in largest if shares[c] >= 0.005)
    return f"{', '.join(parts)} and {last}"


def _maximise(scene: Scene[Params], course: Fitting, before: Round, now: Round) -> Step:
    caption = (
        f"Round {now.number}, M step (maximisation). The shares stay still. Each cloud leaves its "
        "dotted place for the mean of the points, counting each by its share, and "
        f"{_REFITTED[scene.params.covariance]}. {_gain(course, before, now)}"
    )
    return _step(course, now, caption, _shared(scene, before, now, before))


def _rounds(scene: Scene[Params], course: Fitting, before: Round, now: Round) -> Step:
    first, unsure = before.number + 1, int((now.shares.max(axis=0) < SURE).sum())
    which = f"Round {first}:" if first == now.number else f"Rounds {first} to {now.number}: each is"
    caption = (
        f"{which} an E step and an M step. Better clouds give better shares, and those give better "
        f"clouds. {_gain(course, before, now)} That leaves {counted(unsure, 'point')} in doubt."
    )
    return _step(course, now, caption, _shared(scene, now, now, before))


def _likelihood(course: Fitting, now: Round) -> str:
    return _signed(course.likelihoods[now.number])


def _signed(value: float) -> str:
    return f"{value:,.1f}".replace("-", "\N{MINUS SIGN}")


def _gain(course: Fitting, before: Round, now: Round) -> str:
    old, new = _likelihood(course, before), _likelihood(course, now)
    if old == new:
        return f"The log-likelihood hardly moves from {old}."
    if course.likelihoods[now.number] > course.likelihoods[before.number]:
        return f"The log-likelihood rises from {old} to {new}."
    return f"The log-likelihood slips from {old} to {new}, as no cloud may get too thin."


def _end(scene: Scene[Params], course: Fitting) -> Step:
    now, lead = course.shown[-1], course.best - course.likelihoods[-1]
    caption = (
        f"Round {now.number} gained less than {SETTLED:g}, so EM stops"
        if course.settled
        else f"After {now.number} rounds EM is stopped"
    )
    caption += f" at {_likelihood(course, now)}. Each point goes to its likeliest cloud. "
    if lead > _SAME_FIT:
        caption += (
            "This is only a local optimum: EM cannot go downhill to find a better fit. The Cluster "
            f"page tries many starts, and reaches {_signed(course.best)}."
        )
    else:
        caption += "The Cluster page, which tries many starts, finds no better fit."
    drawn = scene.sheet(now.shares.argmax(axis=0), [middles(now)], clouds(now))
    return _step(course, now, caption, drawn, ended=True)


LESSON = Lesson(
    "EM and its ellipses",
    "Play to the end. Then set Start to 1, or click to place the clouds: is the fit as good?",
    Params,
    tell,
    Sheet("tilted", 150, 0.35),
    clicks=LARGEST_K,
    seconds=1.6,
)
