"""k-means step by step, from centres that the learner places."""

from dataclasses import dataclass

from clusterdeck.components.learn.sheet import color_of
from clusterdeck.components.scatter import center_marks
from clusterdeck.engine.lessons.kmeans import lloyd
from clusterdeck.engine.params import param
from clusterdeck.pages.learn.lesson import Lesson, OwnData, Scene, Sheet, Step, Story


@dataclass(frozen=True, slots=True)
class Params:
    k: int = param(3, legal=(1, 8), slider=(1, 8), label="k (clusters)", help="How many centres.")


def tell(scene: Scene[Params]) -> Story:
    k = scene.params.k
    states = lloyd(scene.job, scene.features, tuple(map(tuple, scene.points[:k].tolist())))

    def show(step: int) -> Step:
        state = states[step]
        marks = center_marks(*state.centers.T, [color_of(at) for at in range(k)])
        return Step(f"The SSE is {state.sse:.1f}.", scene.sheet(state.labels, [marks]))

    return Story(len(states), show, OwnData("cluster", {"method": "kmeans", "k": k}))


LESSON = Lesson("k-means, step by step", "Press Step.", Params, tell, Sheet("blobs"), clicks=8)
