"""The Learn page: short lessons, each one screen with one thing to try."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from markupsafe import Markup

from clusterdeck.components.figure import Figure
from clusterdeck.components.learn.sheet import sheet
from clusterdeck.engine.lessons import drawing
from clusterdeck.engine.params import Context, declared
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.pages.learn import points
from clusterdeck.pages.learn.contents import NAMES, find
from clusterdeck.pages.learn.layout import PANELS, contents, layout, own_data_link
from clusterdeck.pages.learn.lesson import Lesson, Scene, Step
from clusterdeck.pages.view import Page, View

NO_SUCH_LESSON = Problem("There is no lesson called {name!r}. Choose one from the list.")
BAD_STEP = Problem("step must be a whole number or end, not {step!r}. Press Reset.")


def draw(view: View) -> None:
    name = view.query.get("lesson", NAMES[0])
    view.write("contents", contents(name if name in NAMES else NAMES[0]))
    if name not in NAMES:
        raise NO_SUCH_LESSON.error(name=name)
    lesson, view = find(name), points.after_ink(view)
    view.write("headline", lesson.title)
    view.write("task", Markup("<b>Try this.</b> {}").format(lesson.task))
    scene, values = scene_of(view, lesson)
    try:
        if lesson.sheet:
            points.require_enough(scene.points, lesson.sheet)
        story = lesson.tell(scene)
        steps, at = story.steps, _step(view, story.steps)
        step = story.show(at)
        view.write("own-data", own_data_link(view, story.own))
    except InputError as error:
        if not lesson.sheet or error.problem is BAD_STEP:
            raise
        # The sheet stays in sight, since drawing on it is the way out.
        steps, at, step = 1, 0, Step(str(error), sheet(scene.points, None, view.size))
    _show(
        view, step, {"step": at, "steps": steps, "clicks": lesson.clicks, "seconds": lesson.seconds}
    )
    view.painted({"lesson": name, "step": at, "steps": steps, **values})


def scene_of(view: View, lesson: Lesson[Any]) -> tuple[Scene[Any], dict[str, Any]]:
    """Show the lesson's controls, and give its scene and the value of each setting."""
    shaping = view.settings(points.shape_params(lesson.sheet) if lesson.sheet else {}, None)
    own = view.settings(declared(lesson.params_type), None)
    shown = shaping.controls()
    view.show_controls([*own.controls(), *shown])
    view.show_values(shaping)
    view.show_values(own)
    shape, params = (
        {name: Context(view.job, None, each.params, each.given)[name] for name in each.params}
        for each in (shaping, own)
    )
    placed = points.points_of(view, **shape) if lesson.sheet else (np.empty((0, 2)), np.empty(0))
    clicks = drawing.read(view.query.get("clicks", ""))[::-1][: lesson.clicks][::-1]
    return Scene(view, lesson.params_type(**params), *placed, clicks), shape | params


def _step(view: View, steps: int) -> int:
    text = view.query.get("step", "0")
    if text == "end":
        return steps - 1
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise BAD_STEP.error(step=text)
    return min(int(text), steps - 1)


def _show(view: View, step: Step, state: Mapping[str, object]) -> None:
    contents = [step.main, *(panel.content for panel in step.beside)]
    kinds = ["text" if isinstance(content, str) else "graph" for content in contents]
    view.screen.put("lesson", "", {**state, "kinds": kinds})
    view.write("caption", step.caption)
    view.write("key", step.key)
    _fill(view, "main-{}", step.main)
    for at, panel in zip(range(PANELS), step.beside, strict=False):
        view.write(f"beside-title-{at}", panel.title)
        _fill(view, f"beside-{{}}-{at}", panel.content)


def _fill(view: View, element: str, content: Figure | Markup) -> None:
    if isinstance(content, str):
        view.write(element.format("text"), content)
    else:
        view.plot(element.format("graph"), content)


PAGE = Page("learn", "Learn", "penguins", layout, draw)
