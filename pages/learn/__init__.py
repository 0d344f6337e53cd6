"""The Learn page: short lessons, each one screen with one thing to try."""

import contextlib
import re
from dataclasses import replace
from typing import Any

import numpy as np
from markupsafe import Markup

from clusterdeck.components.controls import Control
from clusterdeck.components.figure import Figure
from clusterdeck.components.learn.sheet import outlined
from clusterdeck.engine.contract.params import Context, declared
from clusterdeck.engine.lessons import drawing
from clusterdeck.engine.lessons.shapes import EMPTY
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.pages.learn import points, ways
from clusterdeck.pages.learn.contents import NAMES, find
from clusterdeck.pages.learn.layout import layout
from clusterdeck.pages.learn.lesson import Lesson, OwnData, Scene, Step, Story
from clusterdeck.pages.view import Page, Screen, Settings, View

NO_SUCH_LESSON = Problem("There is no lesson called {name!r}. Choose one from the list.")
BAD_STEP = Problem("step must be a whole number or end, not {step!r}. Press Reset.")

_CLUSTERING = OwnData("cluster")


def draw(view: View) -> None:
    name = view.query.get("lesson", NAMES[0])
    ways.show_contents(view, name if name in NAMES else NAMES[0])
    if name not in NAMES:
        raise NO_SUCH_LESSON.error(name=name)
    lesson = find(name)
    view.write("headline", lesson.title)
    view.write("task", Markup("<b>Try this.</b> {}").format(lesson.task))
    if not ways.has_data(view):
        view.write("data-name", "")
    scene, values = _scene(points.after_ink(view, lesson.sheet) if lesson.sheet else view, lesson)
    story, at, step = _told(scene, lesson, _wanted_step(view))
    _show(view, step, lesson, at, story.steps)
    view.painted({"lesson": name, "step": at, "steps": story.steps, **values})

    # The user's data may have to be read first.
    view.write("own-data", ways.own_data_link(view, story.own))
    if "keep" in view.query and lesson.sheet:
        view.remember(keep=None)
        data_id = points.stored(view, scene.points)
        href = ways.href(story.own if story.own.page == "cluster" else _CLUSTERING, data_id)
        view.screen.put("kept", "", {"name": points.STORED_NAME, "data": data_id, "href": href})
    view.screen.finish()
    _prepare_next(view, name, story, at)


def _prepare_next(view: View, name: str, story: Story, at: int) -> None:
    """Compute the next step while this one is read, and after the last the next lesson's first."""
    if view.screen.is_outdated():
        return
    with contextlib.suppress(InputError):  # The step that is refused will say so itself.
        if at + 1 < story.steps:
            story.show(at + 1)
        elif name != NAMES[-1]:
            lesson = find(NAMES[NAMES.index(name) + 1])
            _told(_scene(replace(view, query={}, screen=Screen()), lesson)[0], lesson, 0)


def _scene(view: View, lesson: Lesson[Any]) -> tuple[Scene[Any], dict[str, Any]]:
    """Show the lesson's controls, and give its scene and the value of each setting."""
    shaping = points.shaping(view, lesson.sheet) if lesson.sheet else view.settings({}, None)
    shape = shaping.context["shape"] if lesson.sheet else None
    params_type: type = lesson.params_type
    own = view.settings(declared(params_type), shape)
    # A drawing of the learner's own goes along to the next lesson. One on a shape does not.
    left_behind = ["step", "clicks", "pick", "tool", "ink", *points.CLEARED]
    left_behind += [*own.params, *shaping.params]
    left_behind += ["drawn"] * (shape not in (EMPTY, None))
    shown = [Control("lesson", None, clears=tuple(left_behind)), *own.controls()]
    view.show_controls(shown + (points.shape_controls(shaping) if lesson.sheet else []))
    view.show_values(shaping)
    view.show_values(own)

    values, params = _values(shaping), _values(own)
    clicks = drawing.read(view.query.get("clicks", ""))[::-1][: lesson.clicks][::-1]
    if not lesson.sheet:
        view.write("sheet-tools", "")
        return Scene(
            view, params_type(**params), np.empty((0, 2)), np.empty(0, "i"), clicks
        ), params
    placed, groups = points.points_of(view, points.Shape(**values))
    scene = Scene(view, params_type(**params), placed, groups, clicks, values["shape"])
    return scene, values | {"points": len(placed)} | params


def _values(settings: Settings) -> dict[str, Any]:
    """Raises for a value that is not legal."""
    checked = Context(settings.context.job, settings.context.data, settings.params, settings.given)
    return {name: checked[name] for name in settings.params}


def _wanted_step(view: View) -> int | None:
    """None stands for the last."""
    text = view.query.get("step", "0")
    if not re.fullmatch("end|[0-9]{1,9}", text):
        raise BAD_STEP.error(step=text)
    return None if text == "end" else int(text)


def _told(scene: Scene[Any], lesson: Lesson[Any], wanted: int | None) -> tuple[Story, int, Step]:
    """Points that will not do stay in sight with the reason, since drawing is the way out."""
    try:
        if lesson.sheet:
            points.require_enough(scene.points, lesson.sheet)
        story = lesson.tell(scene)
        at = story.steps - 1 if wanted is None else min(wanted, story.steps - 1)
        step = story.show(at)
    except InputError as error:
        if not lesson.sheet:
            raise
        bare = Step(str(error), scene.sheet(), [points.HOW_TO_DRAW])
        story, at, step = Story(1, lambda _: bare, _CLUSTERING), 0, bare
    if lesson.sheet and points.is_drawing(scene.view):
        if isinstance(step.main, dict) and "sheet" in step.main["layout"].get("meta", {}):
            key = "Switch Draw off to pick or place by a click." if lesson.clicks else step.key
            step = replace(step, main=outlined(step.main), key=key)
        else:
            key = "Switch Draw off to see this step’s own picture."
            step = replace(step, main=outlined(scene.sheet()), key=key)
    return story, at, step


def _show(view: View, step: Step, lesson: Lesson[Any], at: int, steps: int) -> None:
    contents = [step.main, *(panel.content for panel in step.beside)]
    state = {
        "step": at,
        "steps": steps,
        "seconds": lesson.seconds,
        "clicks": lesson.clicks,
        "room": drawing.MOST_DRAWN if lesson.sheet and points.is_drawing(view) else 0,
        "kinds": ["text" if isinstance(content, str) else "graph" for content in contents],
    }
    # First, so that each figure is drawn in a card of its final size.
    view.screen.put("lesson", "", state)
    view.write("caption", step.caption)
    view.write("key", step.key)
    _fill(view, "main-{}", step.main)
    for place, panel in enumerate(step.beside):
        view.write(f"beside-title-{place}", panel.title)
        _fill(view, f"beside-{{}}-{place}", panel.content)


def _fill(view: View, element: str, content: Figure | Markup) -> None:
    if isinstance(content, str):
        view.write(element.format("text"), content)
    else:
        view.plot(element.format("graph"), content)


PAGE = Page("learn", "Learn", ways.DEMO, layout, draw)
