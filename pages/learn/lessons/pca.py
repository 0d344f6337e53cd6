"""PCA as a rotation, with the variance along each axis."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.components import readouts
from clusterdeck.components.learn import rotation
from clusterdeck.components.learn.sheet import cloud
from clusterdeck.engine.contract.params import param
from clusterdeck.engine.lessons.rotation import cloud_of
from clusterdeck.engine.lessons.shapes import SHEET
from clusterdeck.pages.learn.lesson import Lesson, OwnData, Panel, Scene, Sheet, Step, Story

BY_HAND, EVERY_ANGLE, BEST, HALF_TURNED, TURNED, DROPPED = 0, 1, 4, 5, 6, 7


@dataclass(frozen=True, slots=True)
class Params:
    angle: int = param(
        100, legal=(0, 180), slider=(0, 180), label="Angle", help="Of the first axis, in degrees."
    )


def tell(scene: Scene[Params]) -> Story:
    points, guess = cloud_of(scene.job, scene.features), scene.params.angle
    best, groups = points.best_angle, np.zeros(len(scene.points), int)
    most, least = points.variances(best)
    total = most + least

    def caption(step: int, angle: float) -> str:
        first, second = points.variances(angle)
        if step == BY_HAND:
            return (
                "Two axes cross at the mean, and each point casts a shadow on the first. Variance "
                f"is how widely the shadows spread. At {guess}° it is {first:.2f}, and along the "
                f"second axis {second:.2f}."
            )
        if step == EVERY_ANGLE:
            return (
                f"The curves show every angle. The first axis peaks at {best:.0f}° with a variance "
                f"of {most:.2f}, and your {guess}° reaches {first / most:.0%} of that. PCA finds "
                "the peak without trying angles: it is an eigenvector of the covariance matrix."
            )
        if step < BEST:
            return (
                f"The axes turn to {angle % 180:.0f}°: {first:.2f} along the first and "
                f"{second:.2f} along the second. What one gains the other loses, so together "
                f"they always have {total:.2f}."
            )
        return {
            BEST: f"At {best:.0f}° the shadows spread most, and the points lie closest to the "
            f"line. This axis is the first principal component, PC1, with {most / total:.0%} of "
            f"the variance. PC2, at a right angle, has the other {least / total:.0%}.",
            HALF_TURNED: "Now the whole picture turns about the mean, to lay PC1 flat. This is "
            f"half way. The variances stay {most:.2f} and {least:.2f}, because points and axes "
            "turn together.",
            TURNED: "This is the PCA map: the same points, turned. No distance between them has "
            "changed, and the new coordinates are uncorrelated. Their variances, "
            f"{most:.2f} and {least:.2f}, are called the eigenvalues.",
            DROPPED: "Dropping PC2 leaves only the shadows: one number for each point instead of "
            f"two, with {most / total:.0%} of the variance kept. In the same way PCA turns a "
            "table of fifty columns, and keeps the two widest directions for a map.",
        }[step]

    def show(step: int) -> Step:
        way = min(max(step - EVERY_ANGLE, 0) / (BEST - EVERY_ANGLE), 1)
        angle = guess + way * points.turn_from(guess)
        if step <= BEST:
            main = scene.sheet(groups, under=rotation.axes_and_shadows(scene.points, angle))
        else:
            turn = points.turn_from(0) * (0.5 if step == HALF_TURNED else 1)
            turned = points.turned(turn)
            main = cloud(
                turned * (1, step != DROPPED),
                groups,
                scene.view.size,
                under=rotation.axes_and_shadows(turned, best - turn)[: 3 if step == DROPPED else 4],
                around=np.vstack([turned, np.multiply(SHEET, [[-0.5], [0.5]])]),
                titles=("", "") if step == HALF_TURNED else ("PC1", "PC2"),
            )
        names = ("First axis", "Second axis") if step < BEST else ("PC1", "PC2")
        curves = rotation.variance_by_angle(points, angle, step > BY_HAND)
        beside = [
            Panel(
                "Variance along each axis", rotation.variance_bars(points.variances(angle), names)
            ),
            Panel("Variance at each angle", curves),
        ]
        key = readouts.key("", zip(names, (rotation.FIRST, rotation.SECOND), strict=True))
        return Step(caption(step, angle), main, beside, key)

    return Story(DROPPED + 1, show, OwnData("map", {"method": "pca"}))


LESSON = Lesson(
    "PCA as a rotation",
    "Move Angle until the shadows on the first axis spread as widely as they can. Then step on, "
    "and see how close to PCA you came.",
    Params,
    tell,
    Sheet("oval", size=100),
    seconds=2.5,
)
